package contender

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	wsql "github.com/ThreeDotsLabs/watermill-sql/v4/pkg/sql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/bench/outputs/mysql/outbox"
	"github.com/outboxgen/outboxgen/bench/outputs/mysql/outbox/events"
	"github.com/outboxgen/outboxgen/bench/workload"
	"github.com/outboxgen/outboxgen/internal/mysqltest"
)

// The contenders on MySQL or MariaDB. They leave the trial's PostgreSQL alone.
var (
	OutboxgenMySQL       = onMySQL("outboxgen", "defaults", openGeneratedOnMySQL)
	WatermillMySQLQueue  = watermillMySQLQueue(50_000).or(watermillMySQLQueue(900), watermillMySQLQueue(10_000))
	WatermillMySQLOffset = watermillMySQLOffset(10_000).or(watermillMySQLOffset(1_000))
	BareMySQL            = onMySQL(Bare.Name, "one SELECT", openBareOnMySQL)
)

// mysqlServer starts the one server of all the trials, which ends with the process.
var mysqlServer = sync.OnceValues(func() (*mysqltest.Server, error) {
	return mysqltest.Start(mysqltest.Options{Fsync: true, Settings: map[string]string{
		"innodb-buffer-pool-size": "1G",
		"innodb-log-file-size":    "512M",
	}})
})

type mysqlOutbox struct {
	sqlSteps
	db *sql.DB
}

func onMySQL(name, settings string, open func(context.Context, *sql.DB) (sqlSteps, error)) Contender {
	return Contender{Name: name, Settings: settings, Open: func(ctx context.Context, _ *pgxpool.Pool) (Outbox, error) {
		server, err := mysqlServer()
		if err != nil {
			return nil, err
		}
		if err := server.Exec(ctx, "DROP DATABASE IF EXISTS trial"); err != nil {
			return nil, err
		}
		dsn, err := server.CreateDatabase(ctx, "trial")
		if err != nil {
			return nil, err
		}
		db, err := sql.Open("mysql", dsn)
		if err != nil {
			return nil, err
		}
		db.SetMaxIdleConns(16)
		steps, err := open(ctx, db)
		return mysqlOutbox{steps, db}, err
	}}
}

func (o mysqlOutbox) Emit(ctx context.Context, _ pgx.Tx, orders []workload.Order) error {
	return outbox.InTx(ctx, o.db, func(tx *sql.Tx) error { return o.emit(ctx, tx, orders) })
}

// Relay also closes the pool, since it is the last thing in a drain.
func (o mysqlOutbox) Relay(ctx context.Context, sink Sink) error {
	return errors.Join(o.relay(ctx, sink), o.db.Close())
}

func openGeneratedOnMySQL(ctx context.Context, db *sql.DB) (sqlSteps, error) {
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

// blob spares the server from checking the JSON.
func blob(string) string { return "BLOB" }

func watermillMySQLQueue(batch int) Contender {
	return watermillOnMySQL("watermill-queue", fmt.Sprintf("queue adapter, delete on ack, batch %d", batch),
		wsql.MySQLQueueSchema{SubscribeBatchSize: batch, GeneratePayloadType: blob}, wsql.MySQLQueueOffsetsAdapter{DeleteOnAck: true})
}

func watermillMySQLOffset(batch int) Contender {
	return watermillOnMySQL("watermill-offset", fmt.Sprintf("default adapter, batch %d", batch),
		wsql.DefaultMySQLSchema{SubscribeBatchSize: batch, GeneratePayloadType: blob}, wsql.DefaultMySQLOffsetsAdapter{})
}

func watermillOnMySQL(name, settings string, schema wsql.SchemaAdapter, offsets wsql.OffsetsAdapter) Contender {
	return onMySQL(name, settings+", blob, no ack deadline, interpolateParams", func(context.Context, *sql.DB) (sqlSteps, error) {
		// Only the subscriber interpolates: MySQL would take no JSON from the publisher's binary strings.
		server, _ := mysqlServer() // it has started
		interpolated, err := sql.Open("mysql", server.DSN("trial")+"?interpolateParams=true")
		if err != nil {
			return sqlSteps{}, err
		}
		subscriber, err := wsql.NewSubscriber(wsql.BeginnerFromStdSQL(interpolated), wsql.SubscriberConfig{
			SchemaAdapter: schema, OffsetsAdapter: offsets, PollInterval: pollInterval, AckDeadline: new(time.Duration),
		}, nil)
		if err != nil {
			return sqlSteps{}, err
		}
		return sqlSteps{
			emit: func(_ context.Context, tx *sql.Tx, orders []workload.Order) error {
				return publishByWatermill(wsql.TxFromStdSQL(tx), schema, orders)
			},
			relay: func(ctx context.Context, sink Sink) error {
				return errors.Join(watermillOutbox{subscriber: subscriber}.Relay(ctx, sink), interpolated.Close())
			},
		}, subscriber.SubscribeInitialize(topic)
	})
}

func openBareOnMySQL(ctx context.Context, db *sql.DB) (sqlSteps, error) {
	_, err := db.ExecContext(ctx, "CREATE TABLE events (position bigint AUTO_INCREMENT PRIMARY KEY, payload blob NOT NULL)")
	return sqlSteps{
		emit: func(ctx context.Context, tx *sql.Tx, orders []workload.Order) error {
			payloads, err := encode(orders, func(_ workload.Order, payload []byte) any { return payload })
			if err == nil {
				_, err = tx.ExecContext(ctx, "INSERT INTO events (payload) VALUES (?)"+strings.Repeat(", (?)", len(orders)-1), payloads...)
			}
			return err
		},
		relay: scanEvents(db),
	}, err
}
