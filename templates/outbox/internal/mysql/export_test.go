package mysql

import (
	"context"
	"database/sql"
)

// FreezeInPrune calls freeze while it holds the lock that pruners take turns with.
func FreezeInPrune(ctx context.Context, db *sql.DB, freeze func(error)) error {
	return write(ctx, db, func(t txn) error {
		_, err := t.TryLockPruning(ctx)
		freeze(err)
		return err
	})
}
