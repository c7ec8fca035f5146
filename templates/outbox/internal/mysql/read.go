package mysql

import (
	"context"
	"database/sql"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqltx"
)

// read runs work on one snapshot, and takes no locks whatever the session's isolation level.
func read(ctx context.Context, db *sql.DB, work func(txn) error) error {
	snapshot := &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	return sqltx.InTxWith(ctx, db, snapshot, func(tx *sql.Tx) error { return runIn(ctx, tx, work) })
}
