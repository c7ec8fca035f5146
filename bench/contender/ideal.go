package contender

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Ideal waits as long as the slow receiver does, as many at a time as a relay sends, and does nothing else.
var Ideal = Contender{
	Name:     "ideal",
	Settings: fmt.Sprintf("%d events every %v, with no HTTP", relayConcurrency, slowAnswer),
	Open: func(ctx context.Context, pool *pgxpool.Pool) (Outbox, error) {
		bare, err := Bare.Open(ctx, pool)
		return idealOutbox{bare}, err
	},
}

type idealOutbox struct{ Outbox }

func (o idealOutbox) Relay(ctx context.Context, sink Sink) error {
	start, sent := time.Now(), 0
	return o.Outbox.Relay(ctx, func(payload []byte) {
		time.Sleep(time.Until(start.Add(slowAnswer * time.Duration(sent/relayConcurrency+1))))
		sent++
		sink(payload)
	})
}
