package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"iter"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// SendBatch implements [BatchDB] for a [pipeline]'s batch, which opens with BEGIN and
// closes with COMMIT. Under pgx's stdlib driver it goes straight to pgx, which saves
// three round trips, and database/sql's copy of every row.
func (db SQLDB) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	conn, err := db.db.Conn(ctx)
	if err != nil {
		return &sqlBatch{err: asFromPgx(ctx, err)}
	}
	borrow, giveBack := iter.Pull(pgxUnder(conn))
	var results pgx.BatchResults
	if native, ok := borrow(); ok {
		results = native.SendBatch(ctx, batch)
	} else {
		results = &sqlBatch{conn: conn, ctx: ctx, queued: batch.QueuedQueries}
	}
	return releasingBatch{results, func() {
		giveBack()
		_ = conn.Close()
	}}
}

// pgxUnder yields conn's pgx connection, if it has one. It may be used only inside Raw.
func pgxUnder(conn *sql.Conn) iter.Seq[*pgx.Conn] {
	return func(yield func(*pgx.Conn) bool) {
		_ = conn.Raw(func(driverConn any) error {
			if stdlib, ok := driverConn.(interface{ Conn() *pgx.Conn }); ok {
				yield(stdlib.Conn())
				if used := stdlib.Conn().PgConn(); used.IsClosed() || used.TxStatus() != 'I' {
					return driver.ErrBadConn // keeps it out of the pool
				}
			}
			return nil
		})
	}
}

type releasingBatch struct {
	pgx.BatchResults
	release func()
}

func (b releasingBatch) Close() error {
	defer b.release()
	return b.BatchResults.Close()
}

// A sqlBatch runs each statement when its result is asked for.
type sqlBatch struct {
	pgx.BatchResults // pgx adds to its interfaces between releases

	conn   *sql.Conn
	ctx    context.Context // the methods take none
	queued []*pgx.QueuedQuery
	tx     pgx.Tx
	err    error
}

func (b *sqlBatch) next() *pgx.QueuedQuery {
	first := b.queued[0]
	b.queued = b.queued[1:]
	return first
}

func (b *sqlBatch) Exec() (tag pgconn.CommandTag, err error) {
	switch {
	case b.err != nil:
	case b.tx == nil:
		b.tx, b.err = beginOn(b.ctx, b.conn, pgx.TxOptions{BeginQuery: b.next().SQL})
	default:
		q := b.next()
		tag, b.err = b.tx.Exec(b.ctx, q.SQL, q.Arguments...)
	}
	return tag, b.err
}

func (b *sqlBatch) Query() (rows pgx.Rows, err error) {
	q := b.next()
	rows, b.err = b.tx.Query(b.ctx, q.SQL, q.Arguments...)
	return rows, b.err
}

func (b *sqlBatch) QueryRow() pgx.Row { return firstRow(b.Query()) }

func (b *sqlBatch) Close() error {
	switch {
	case b.err == nil:
		return b.tx.Commit(b.ctx)
	case b.tx != nil:
		_ = b.tx.Rollback(b.ctx)
	}
	return b.err
}
