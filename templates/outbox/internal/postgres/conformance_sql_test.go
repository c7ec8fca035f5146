package postgres_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"

	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/postgres"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/storetest"
)

func TestStoreConformsOnDatabaseSQL(t *testing.T) {
	for _, v := range []sqlVariant{
		{variant: variant{name: "stdlib"}, driver: "pgx"},
		{variant: variant{name: "pq"}, driver: "postgres"},
		// What PgBouncer's users set, on the other kind of log.
		{variant: variant{name: "stdlib_exec", daily: true}, driver: "pgx", settings: "&default_query_exec_mode=exec"},
		{variant: variant{name: "pq_binary_parameters", daily: true}, driver: "postgres", settings: "&binary_parameters=yes"},
	} {
		t.Run(v.name, func(t *testing.T) {
			t.Parallel()
			dsn := pgtest.NewDSN(t)
			harness := storetest.Harness{
				Holes: true, NamesWriters: true, ConcurrentWriters: true, TwoPhase: true, Brief: v.daily,
				Open: func(t *testing.T) storetest.Database { return v.database(t, dsn) },
			}
			storetest.RunLog(t, harness)
			storetest.RunAdmin(t, harness)
			inbox := func(t *testing.T) store.Inbox[*sql.Tx] {
				db, _ := v.open(t, dsn)
				return postgres.NewSQLInbox(db)
			}
			storetest.RunInbox(t, inbox)
			storetest.RunParking(t, inbox)
		})
	}
}

type sqlVariant struct {
	variant
	driver, settings string
}

// open returns the pool under test, and one of pgx's on the same schema.
func (v sqlVariant) open(t *testing.T, dsn string) (*sql.DB, *pgxpool.Pool) {
	v.mode = pgx.QueryExecModeExec
	pool := v.migratedSchema(t, dsn)
	db, err := sql.Open(v.driver, dsn+v.settings+"&timezone=Asia/Tokyo&search_path="+pool.Config().ConnConfig.RuntimeParams["search_path"])
	testserver.Check(t, err)
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	t.Cleanup(func() { _ = db.Close() })
	return db, pool
}

func (v sqlVariant) database(t *testing.T, dsn string) storetest.Database {
	db, pool := v.open(t, dsn)
	adapted, d := postgres.Adapt(db), v.variant.database(t, pool)
	if d.Log = postgres.NewLog(adapted); v.daily {
		d.Log = postgres.NewDailyLog(adapted)
	}
	d.Admin = postgres.NewAdmin(adapted, d.Log)
	d.Begin = func() storetest.Tx {
		tx, err := db.Begin()
		testserver.Check(t, err)
		return &sqlTx{Appender: postgres.NewAppender(postgres.AdaptQueries(tx)), db: db, tx: tx}
	}
	return d
}

type sqlTx struct {
	store.Appender
	db       *sql.DB
	tx       *sql.Tx
	prepared string
}

func (t *sqlTx) Prepare(ctx context.Context) error {
	t.prepared = "'" + rand.Text() + "'"
	_, err := t.tx.ExecContext(ctx, "PREPARE TRANSACTION "+t.prepared+"; BEGIN") // lib/pq wants a transaction to end
	return err
}

func (t *sqlTx) Commit(ctx context.Context) error {
	if t.prepared != "" {
		if _, err := t.db.ExecContext(ctx, "COMMIT PREPARED "+t.prepared); err != nil {
			return err
		}
	}
	return t.tx.Commit()
}

func (t *sqlTx) Rollback(context.Context) error { return t.tx.Rollback() }
