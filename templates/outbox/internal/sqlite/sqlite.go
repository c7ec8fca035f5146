// Package sqlite keeps the outbox in SQLite, through any *sql.DB.
//
// SQLite has one writer at a time, so positions become visible in order and no
// row needs a lock. A statement costs no round trip, so batches are plain loops.
// Every process is on the file's machine, so Go's clock is the database's.
package sqlite

import (
	"context"
	"database/sql"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqltx"
)

// prepared is a transaction that parses each of its queries once.
type prepared struct {
	sqltx.Queryer
	statements map[string]*sql.Stmt
}

func prepareIn(tx sqltx.Queryer) prepared { return prepared{tx, make(map[string]*sql.Stmt)} }

func (p prepared) statement(ctx context.Context, text string) (statement *sql.Stmt, err error) {
	if statement = p.statements[text]; statement == nil {
		if statement, err = p.PrepareContext(ctx, text); err == nil {
			p.statements[text] = statement
		}
	}
	return statement, err
}

func (p prepared) ExecContext(ctx context.Context, text string, args ...any) (sql.Result, error) {
	statement, err := p.statement(ctx, text) // the transaction closes it
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args...)
}

func (p prepared) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	statement, err := p.statement(ctx, text) // the transaction closes it
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...)
}

func (p prepared) QueryRowContext(ctx context.Context, text string, args ...any) *sql.Row {
	statement, err := p.statement(ctx, text) // the transaction closes it
	if err != nil {
		return p.Queryer.QueryRowContext(ctx, text, args...) // the only way to a Row that has the error
	}
	return statement.QueryRowContext(ctx, args...)
}

// An instant is a time as it is stored: microseconds since 1970, or zero for none.
type instant = int64

func now() instant { return time.Now().UnixMicro() }
