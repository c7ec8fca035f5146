package sqlite

import (
	"context"
	"database/sql"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqlite/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqltx"
)

// read runs work on one snapshot. It waits for no writer.
func read(ctx context.Context, db *sql.DB, work func(*query.Queries) error) error {
	return sqltx.InTxWith(ctx, db, &sql.TxOptions{ReadOnly: true}, func(tx *sql.Tx) error {
		return work(query.New(prepareIn(tx)))
	})
}

// bytesOf reads a text column in which empty stands for none.
func bytesOf(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text)
}
