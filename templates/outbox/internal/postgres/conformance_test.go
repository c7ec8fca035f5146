package postgres_test

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/postgres"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/storetest"
)

func TestStoreConforms(t *testing.T) {
	dsn := pgtest.NewDSN(t)
	for _, v := range []variant{
		{name: "plain", mode: pgx.QueryExecModeCacheStatement},
		{name: "daily", mode: pgx.QueryExecModeCacheStatement, daily: true},
		{name: "cache_describe", mode: pgx.QueryExecModeCacheDescribe},
		{name: "describe_exec", mode: pgx.QueryExecModeDescribeExec},
		{name: "exec", mode: pgx.QueryExecModeExec},
		{name: "simple_protocol", mode: pgx.QueryExecModeSimpleProtocol},
		{name: "daily_simple_protocol", mode: pgx.QueryExecModeSimpleProtocol, daily: true},
	} {
		t.Run(v.name, func(t *testing.T) {
			harness := storetest.Harness{
				Holes: true, NamesWriters: true, ConcurrentWriters: true, TwoPhase: true, Brief: v.mode != pgx.QueryExecModeCacheStatement,
				Open: func(t *testing.T) storetest.Database { return v.database(t, v.migratedSchema(t, dsn)) },
			}
			storetest.RunLog(t, harness)
			storetest.RunAdmin(t, harness)
			if !v.daily {
				storetest.RunInbox(t, func(t *testing.T) store.Inbox[pgx.Tx] { return postgres.NewInbox(v.migratedSchema(t, dsn)) })
				storetest.RunParking(t, func(t *testing.T) store.Inbox[pgx.Tx] { return postgres.NewInbox(v.migratedSchema(t, dsn)) })
				storetest.RunConsumerAdmin(t, func(t *testing.T, consumer string) (store.Inbox[pgx.Tx], store.ConsumerAdmin) {
					pool := v.migratedSchema(t, dsn)
					return postgres.NewInbox(pool), postgres.NewConsumerAdmin(pool, consumer)
				})
			}
		})
	}
}

type variant struct {
	name  string
	mode  pgx.QueryExecMode
	daily bool
}

// migratedSchema gives each case a schema, which is far quicker to make than a database.
func (v variant) migratedSchema(t *testing.T, dsn string) *pgxpool.Pool {
	config, err := pgxpool.ParseConfig(dsn)
	testserver.Check(t, err)
	schema := "case_" + strings.ToLower(rand.Text())
	config.MaxConns = 8
	config.ConnConfig.DefaultQueryExecMode = v.mode
	config.ConnConfig.RuntimeParams["search_path"] = schema
	config.ConnConfig.RuntimeParams["timezone"] = "Asia/Tokyo"
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	testserver.Check(t, err)
	t.Cleanup(pool.Close)

	files, err := filepath.Glob("migrations/*.sql")
	testserver.Check(t, err)
	script := []byte("CREATE SCHEMA " + schema + ";\n")
	for _, file := range files {
		ddl, err := os.ReadFile(filepath.Join("migrations/daily", filepath.Base(file)))
		if !v.daily || os.IsNotExist(err) {
			ddl, err = os.ReadFile(file)
		}
		testserver.Check(t, err)
		script = append(script, ddl...)
	}
	testserver.Check(t, pool.AcquireFunc(t.Context(), func(conn *pgxpool.Conn) error {
		return conn.Conn().PgConn().Exec(t.Context(), string(script)).Close()
	}))
	return pool
}

func (v variant) database(t *testing.T, pool *pgxpool.Pool) storetest.Database {
	db := storetest.Database{
		Log: postgres.NewLog(pool),
		Begin: func() storetest.Tx {
			tx, err := pool.Begin(t.Context())
			testserver.Check(t, err)
			return &twoPhaseTx{Appender: postgres.NewAppender(tx), tx: tx}
		},
		Age: func(by time.Duration) {
			if v.daily {
				_, err := pool.Exec(t.Context(), "SELECT outbox_add_partitions(now() - make_interval(secs => $1))", by.Seconds())
				testserver.Check(t, err)
			}
			_, err := pool.Exec(t.Context(), "UPDATE outbox_events SET created_at = created_at - make_interval(secs => $1)", by.Seconds())
			testserver.Check(t, err)
		},
	}
	if v.daily {
		db.Log = postgres.NewDailyLog(pool)
	}
	db.Admin = postgres.NewAdmin(pool, db.Log)
	return db
}

type twoPhaseTx struct {
	store.Appender
	tx       pgx.Tx
	prepared string
}

func (t *twoPhaseTx) Prepare(ctx context.Context) error {
	t.prepared = "'" + rand.Text() + "'"
	_, err := t.tx.Exec(ctx, "PREPARE TRANSACTION "+t.prepared)
	return err
}

func (t *twoPhaseTx) Commit(ctx context.Context) error {
	if t.prepared != "" {
		if _, err := t.tx.Exec(ctx, "COMMIT PREPARED "+t.prepared); err != nil {
			return err
		}
	}
	return t.tx.Commit(ctx)
}

func (t *twoPhaseTx) Rollback(ctx context.Context) error { return t.tx.Rollback(ctx) }
