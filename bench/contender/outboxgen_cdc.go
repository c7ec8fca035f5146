package contender

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	onmysql "github.com/outboxgen/outboxgen/bench/outputs/mysql/outbox"
	binlog "github.com/outboxgen/outboxgen/bench/outputs/mysql/outbox/cdc"
	"github.com/outboxgen/outboxgen/bench/workload"
	"github.com/outboxgen/outboxgen/generated/outbox"
	"github.com/outboxgen/outboxgen/generated/outbox/cdc"
)

const createPublication = `DO $$ BEGIN
	CREATE PUBLICATION outbox_events_cdc FOR TABLE outbox_events (position) WITH (publish = 'insert');
EXCEPTION WHEN duplicate_object THEN END $$`

// OutboxgenCDC is [Outboxgen] with a change stream. Its server needs wal_level = logical.
var OutboxgenCDC = Contender{Name: "outboxgen-cdc", Settings: "defaults, CDC", Open: func(ctx context.Context, pool *pgxpool.Pool) (Outbox, error) {
	writer, err := openGenerated(ctx, pool)
	if err == nil {
		_, err = pool.Exec(ctx, createPublication)
	}
	return streamingOutbox{writer, pool}, err
}}

type streamingOutbox struct {
	Outbox
	pool *pgxpool.Pool
}

func (o streamingOutbox) Relay(ctx context.Context, sink Sink) error {
	waker, err := cdc.New(cdc.Config{DSN: o.pool.Config().ConnString()})
	if err != nil {
		return err
	}
	var relay *outbox.Relay
	sink = onceStreaming(ctx, sink, func() bool { state, _ := relay.Stream(); return state == outbox.Streaming })
	erp := outbox.SinkFunc(func(_ context.Context, m outbox.Message) error {
		sink(m.Data)
		return nil
	})
	to := outbox.Destinations{Erp: erp, Crm: outbox.Elsewhere}
	if relay, err = outbox.NewRelay(o.pool, to, outbox.RelayOptions{Logger: quiet, Waker: waker}); err != nil {
		return err
	}
	return relay.Run(ctx)
}

// onceStreaming holds back the first event until the stream is open, so that polling is never timed in its place.
func onceStreaming(ctx context.Context, sink Sink, streaming func() bool) Sink {
	await := sync.OnceFunc(func() {
		for !streaming() && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
	})
	return func(payload []byte) {
		await()
		sink(payload)
	}
}

// OpenMySQLApart returns the generated writer and relay on a database that another process may
// have open too. The relay follows the binlog at streamDSN, unless that is empty.
func OpenMySQLApart(ctx context.Context, db *sql.DB, streamDSN string) (
	commit func(context.Context, []workload.Order) error, run func(context.Context, Sink) error, err error,
) {
	steps, err := openGeneratedOnMySQL(ctx, db)
	o := mysqlOutbox{steps, db}
	commit = func(ctx context.Context, orders []workload.Order) error { return o.Emit(ctx, nil, orders) }
	if err != nil || streamDSN == "" {
		return commit, o.relay, err
	}
	waker, err := binlog.New(binlog.Config{DSN: streamDSN})
	return commit, func(ctx context.Context, sink Sink) (err error) {
		var relay *onmysql.Relay
		sink = onceStreaming(ctx, sink, func() bool { state, _ := relay.Stream(); return state == onmysql.Streaming })
		erp := onmysql.SinkFunc(func(_ context.Context, m onmysql.Message) error {
			sink(m.Data)
			return nil
		})
		if relay, err = onmysql.NewRelay(db, onmysql.Destinations{Erp: erp}, onmysql.RelayOptions{Logger: quiet, Waker: waker}); err != nil {
			return err
		}
		return relay.Run(ctx)
	}, err
}
