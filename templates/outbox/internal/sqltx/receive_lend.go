package sqltx

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// Held is a transaction that can be lent to handlers.
type Held struct {
	tx   *sql.Tx
	conn *sql.Conn
	ctx  context.Context // tx lasts only as long as this does
}

// Hold takes over a transaction that was begun on conn with ctx.
func Hold(ctx context.Context, conn *sql.Conn, tx *sql.Tx) *Held {
	return &Held{tx: tx, conn: conn, ctx: ctx}
}

// Lend gives handler a *sql.Tx, since sqlx and sqlc's WithTx take no other type.
// It is a stand-in on the same connection, whose Commit and Rollback never reach
// the database. Only a store can tell whether a statement has ended the transaction.
func (h *Held) Lend(handler func(*sql.Tx) error) error {
	var failure error
	err := h.conn.Raw(func(conn any) error {
		returned := false
		defer func() {
			if !returned {
				go h.tx.Rollback() // before a panic goes on, Raw waits for the transaction to end
			}
		}()
		// Raw holds the connection's lock, so a rollback that has not begun now has to wait.
		if failure = h.ctx.Err(); failure == nil {
			failure = lend(conn.(driver.Conn), handler) //nolint:errcheck // Raw passes nothing else
		}
		returned = true
		return nil // Raw would wait in the same way on seeing driver.ErrBadConn
	})
	return errors.Join(err, failure)
}

// Lend is [Held.Lend] for a transaction that was begun on conn with a statement.
func Lend(conn *sql.Conn, handler func(*sql.Tx) error) error {
	return conn.Raw(func(conn any) error {
		return lend(conn.(driver.Conn), handler) //nolint:errcheck // Raw passes nothing else
	})
}

func lend(conn driver.Conn, handler func(*sql.Tx) error) (err error) {
	pool := sql.OpenDB(lentConn{conn})
	defer pool.Close()
	tx, err := pool.Begin()
	if err != nil {
		return err
	}
	defer func() {
		// This also closes the rows and statements that the handler has left open.
		if ended := errors.Is(tx.Rollback(), sql.ErrTxDone); ended && err == nil {
			err = store.ErrTxEnded
		}
	}()
	return handler(tx)
}

// A lentConn is a pool's one connection, and its transaction. It passes on only statements.
type lentConn struct{ driver.Conn }

func (c lentConn) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (c lentConn) Begin() (driver.Tx, error)                    { return c, nil }
func (lentConn) Driver() driver.Driver                          { return nil }
func (lentConn) Close() error                                   { return nil }
func (lentConn) Commit() error                                  { return store.ErrTxEnded }
func (lentConn) Rollback() error                                { return store.ErrTxEnded }

func (c lentConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if conn, ok := c.Conn.(driver.ConnPrepareContext); ok {
		return conn.PrepareContext(ctx, query)
	}
	return c.Prepare(query)
}

func (c lentConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if conn, ok := c.Conn.(driver.ExecerContext); ok {
		return conn.ExecContext(ctx, query, args)
	}
	return nil, driver.ErrSkip
}

func (c lentConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if conn, ok := c.Conn.(driver.QueryerContext); ok {
		return conn.QueryContext(ctx, query, args)
	}
	return nil, driver.ErrSkip
}

func (c lentConn) CheckNamedValue(value *driver.NamedValue) error {
	if conn, ok := c.Conn.(driver.NamedValueChecker); ok {
		return conn.CheckNamedValue(value)
	}
	return driver.ErrSkip
}
