package sqlite

import (
	"context"
	"database/sql"
	"embed"
	"fmt"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqlite/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqltx"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Migrate applies the migrations that db lacks, all or none. Processes that call it at once take turns.
func Migrate(ctx context.Context, db *sql.DB) error {
	err := inTx(ctx, db, ordinary, func(tx *sql.Tx) error {
		missing, err := missingMigrations(ctx, tx)
		if err != nil {
			return err
		}
		return store.ApplyMigrations(migrations, missing, func(ddl string) error {
			_, err := tx.ExecContext(ctx, ddl)
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("outbox: migrate: %w", err)
	}
	return nil
}

func missingMigrations(ctx context.Context, db sqltx.Queryer) ([]string, error) {
	q := query.New(db)
	return store.MissingMigrations(ctx, migrations, q.HasMigrations, q.AppliedMigrations)
}
