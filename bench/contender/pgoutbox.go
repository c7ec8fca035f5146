package contender

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/hatchet-dev/pgoutbox"
	"github.com/hatchet-dev/pgoutbox/sqlc"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/outboxgen/outboxgen/bench/workload"
)

// hatchet-dev/pgoutbox, at its best settings. A flush locks its topic's row, so more consumers help only
// if the application spreads its events over more topics.
var (
	PgOutbox          = pgOutboxWith(10_000, 1).or(pgOutboxWith(1_000, 1))
	PgOutboxHugeBatch = pgOutboxWith(50_000, 1)
	PgOutboxTwoTopics = pgOutboxWith(10_000, 2)
)

func pgOutboxWith(batch, topics int) Contender {
	settings := fmt.Sprintf("batch %d", batch)
	if topics > 1 {
		settings += fmt.Sprintf(", split over %d topics", topics)
	}
	return Contender{
		Name:     "pgoutbox",
		Settings: settings,
		Open: func(ctx context.Context, pool *pgxpool.Pool) (Outbox, error) {
			outbox, err := pgoutbox.NewOutbox(ctx, pool)
			o := &pgOutbox{outbox: outbox, batch: batch}
			for i := range topics {
				o.topics = append(o.topics, fmt.Sprint(topic, i))
			}
			return o, err
		},
	}
}

type pgOutbox struct {
	outbox pgoutbox.Outbox
	batch  int
	topics []string
	emits  atomic.Int64
}

func (o *pgOutbox) Emit(ctx context.Context, tx pgx.Tx, orders []workload.Order) error {
	messages, err := encode(orders, func(_ workload.Order, payload []byte) pgoutbox.MessageOpts {
		return pgoutbox.MessageOpts{Payload: payload}
	})
	if err != nil {
		return err
	}
	return o.outbox.AddMessages(ctx, tx, o.topics[int(o.emits.Add(1))%len(o.topics)], messages)
}

func (o *pgOutbox) Relay(ctx context.Context, sink Sink) error {
	consumers, ctx := errgroup.WithContext(ctx)
	for _, topic := range o.topics {
		o.outbox.AddFlusher(topic, flusher(sink))
		consumers.Go(func() error {
			return poll(ctx, func() (int, error) {
				messages, err := o.outbox.ProcessMessages(ctx, topic, pgoutbox.WithBatchSize(o.batch))
				return len(messages), err
			})
		})
	}
	return consumers.Wait()
}

type flusher Sink

func (sink flusher) Flush(_ pgoutbox.FlushContext, messages []*sqlc.Message) error {
	for _, message := range messages {
		sink(message.Payload)
	}
	return nil
}
