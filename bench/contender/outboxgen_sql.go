package contender

import (
	"context"
	"database/sql"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	_ "github.com/lib/pq"              // the driver "postgres"

	"github.com/outboxgen/outboxgen/bench/outputs/databasesql/outbox"
)

// The generated relay on database/sql. The backlog is written as for [Outboxgen].
var (
	OutboxgenStdlib = onDatabaseSQL("outboxgen-stdlib", "pgx", "pgx's stdlib driver")
	OutboxgenPq     = onDatabaseSQL("outboxgen-pq", "postgres", "lib/pq")
)

func onDatabaseSQL(name, driver, title string) Contender {
	open := func(ctx context.Context, pool *pgxpool.Pool) (Outbox, error) {
		writer, err := openGenerated(ctx, pool)
		if err != nil {
			return nil, err
		}
		dsn, _, _ := strings.Cut(pool.Config().ConnString(), "&pool_")
		db, err := sql.Open(driver, dsn)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = db.Close() })
		return adaptedOutbox{writer, db}, connect(ctx, db, int(pool.Config().MaxConns))
	}
	return Contender{Name: name, Settings: "defaults, database/sql on " + title, Open: open}
}

// connect fills the pool beforehand, as the others' is.
func connect(ctx context.Context, db *sql.DB, size int) error {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	for range size {
		conn, err := db.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
	}
	return nil
}

// An adaptedOutbox emits on pgx, and relays through database/sql.
type adaptedOutbox struct {
	Outbox
	db *sql.DB
}

func (o adaptedOutbox) Relay(ctx context.Context, sink Sink) error {
	relay, err := outbox.NewRelay(o.db, outbox.Destinations{
		Erp: outbox.SinkFunc(func(_ context.Context, m outbox.Message) error {
			sink(m.Data)
			return nil
		}),
	}, outbox.RelayOptions{Logger: quiet})
	if err != nil {
		return err
	}
	return relay.Run(ctx)
}
