package contender

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // the driver "sqlite"

	"github.com/outboxgen/outboxgen/bench/outputs/sqlite/outbox"
	"github.com/outboxgen/outboxgen/bench/outputs/sqlite/outbox/events"
	"github.com/outboxgen/outboxgen/bench/workload"
)

// The contenders on SQLite. Each has a file of its own, and leaves the trial's PostgreSQL alone.
var (
	OutboxgenSQLite = onSQLite("outboxgen", "defaults", "FULL", openGeneratedOnSQLite)
	RiverSQLite     = riverOnSQLite(river.QueueNumWorkersMax, 1, "NORMAL").or(
		riverOnSQLite(2_000, 1, "NORMAL"), riverOnSQLite(river.QueueNumWorkersMax, 4, "NORMAL"), riverOnSQLite(river.QueueNumWorkersMax, 1, "FULL"))
	BareSQLite = onSQLite(Bare.Name, "one SELECT", "FULL", openBareOnSQLite)
)

type sqliteOutbox struct {
	sqlSteps
	dir string
	db  *sql.DB
}

func onSQLite(name, settings, synchronous string, open func(context.Context, *sql.DB) (sqlSteps, error)) Contender {
	return Contender{Name: name, Settings: settings + ", synchronous " + synchronous, Open: func(ctx context.Context, _ *pgxpool.Pool) (Outbox, error) {
		dir, err := os.MkdirTemp("", "outboxgen-bench-")
		if err != nil {
			return nil, err
		}
		db, err := sql.Open("sqlite", filepath.Join(dir, "trial.db")+
			"?_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)&_pragma=synchronous("+synchronous+")&_txlock=immediate")
		if err != nil {
			return nil, err
		}
		steps, err := open(ctx, db)
		return sqliteOutbox{steps, dir, db}, err
	}}
}

func (o sqliteOutbox) Emit(ctx context.Context, _ pgx.Tx, orders []workload.Order) error {
	tx, err := o.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := o.emit(ctx, tx, orders); err != nil {
		return err
	}
	return tx.Commit()
}

// Analyze gives the planner statistics, and empties the write-ahead log.
func (o sqliteOutbox) Analyze(ctx context.Context) error {
	_, err := o.db.ExecContext(ctx, "ANALYZE; PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

// Relay also removes the file, since it is the last thing in a drain.
func (o sqliteOutbox) Relay(ctx context.Context, sink Sink) error {
	defer os.RemoveAll(o.dir)
	defer o.db.Close()
	return o.relay(ctx, sink)
}

func openGeneratedOnSQLite(ctx context.Context, db *sql.DB) (sqlSteps, error) {
	return sqlSteps{
		emit: func(ctx context.Context, tx *sql.Tx, orders []workload.Order) error {
			batch := make([]events.OrderCreated, len(orders))
			for i, order := range orders {
				batch[i] = events.OrderCreated{OrderID: order.OrderID, CustomerID: order.CustomerID, Currency: order.Currency}
				for _, item := range order.Items {
					batch[i].Items = append(batch[i].Items, events.LineItem(item))
				}
			}
			return outbox.EmitAll(ctx, tx, batch)
		},
		relay: func(ctx context.Context, sink Sink) error {
			erp := outbox.SinkFunc(func(_ context.Context, m outbox.Message) error {
				sink(m.Data)
				return nil
			})
			relay, err := outbox.NewRelay(db, outbox.Destinations{Erp: erp}, outbox.RelayOptions{Logger: quiet})
			if err != nil {
				return err
			}
			return relay.Run(ctx)
		},
	}, outbox.Migrate(ctx, db)
}

func riverOnSQLite(workers, connections int, synchronous string) Contender {
	settings := fmt.Sprintf("%d workers, 1 ms fetch cooldown, no job timeout, a pool of %d", workers, connections)
	return onSQLite("river", settings, synchronous, func(ctx context.Context, db *sql.DB) (sqlSteps, error) {
		db.SetMaxOpenConns(connections)
		db.SetMaxIdleConns(connections)
		o, err := openRiver(ctx, riversqlite.New(db), workers)
		return sqlSteps{emit: o.Emit, relay: o.Relay}, err
	})
}

func openBareOnSQLite(ctx context.Context, db *sql.DB) (sqlSteps, error) {
	_, err := db.ExecContext(ctx, "CREATE TABLE events (position integer PRIMARY KEY, payload text NOT NULL)")
	return sqlSteps{
		emit: func(ctx context.Context, tx *sql.Tx, orders []workload.Order) error {
			payloads, err := encode(orders, func(_ workload.Order, payload []byte) string { return string(payload) })
			if err != nil {
				return err
			}
			for _, payload := range payloads {
				if _, err := tx.ExecContext(ctx, "INSERT INTO events (payload) VALUES (?)", payload); err != nil {
					return err
				}
			}
			return nil
		},
		relay: scanEvents(db),
	}, err
}
