// Package contender puts the generated code, its peers and the baselines behind one interface.
package contender

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/bench/workload"
)

const (
	topic = "orders"
	// pollInterval is how long a peer waits after finding nothing.
	pollInterval = 10 * time.Millisecond
)

var quiet = slog.New(slog.DiscardHandler)

// Contender is one outbox at one choice of settings.
type Contender struct {
	// Name is what the -contenders flag matches. A contender's alternatives share it.
	Name string
	// Settings says how it departs from its defaults.
	Settings string
	// Open sets the outbox up in an empty database. Its background work ends with ctx.
	Open func(ctx context.Context, pool *pgxpool.Pool) (Outbox, error)
	// Transact runs a transaction. Nil means a plain pgx one.
	Transact func(ctx context.Context, pool *pgxpool.Pool, work func(pgx.Tx) error) error
	// Alternatives are other settings worth trying, which the -sweep flag runs too.
	Alternatives []Contender
}

// Outbox is a contender at work on one database.
type Outbox interface {
	// Emit records an event for each order, by the quickest means for that many.
	Emit(ctx context.Context, tx pgx.Tx, orders []workload.Order) error
	// Relay delivers events until ctx ends, and then returns nil or ctx's error.
	Relay(ctx context.Context, sink Sink) error
}

// Sink takes an event's JSON payload. It is safe for concurrent use, and does not keep the bytes.
type Sink func(payload []byte)

// InTx runs work in a transaction, in the contender's way.
func (c Contender) InTx(ctx context.Context, pool *pgxpool.Pool, work func(pgx.Tx) error) error {
	if c.Transact != nil {
		return c.Transact(ctx, pool, work)
	}
	return pgx.BeginFunc(ctx, pool, work)
}

func (c Contender) or(alternatives ...Contender) Contender {
	c.Alternatives = alternatives
	return c
}

// encode turns each order into a peer's own kind of message.
func encode[M any](orders []workload.Order, wrap func(order workload.Order, payload []byte) M) ([]M, error) {
	messages := make([]M, len(orders))
	for i, order := range orders {
		payload, err := json.Marshal(order)
		if err != nil {
			return nil, err
		}
		messages[i] = wrap(order, payload)
	}
	return messages, nil
}

// poll calls step until ctx ends, pausing only after it has found nothing.
func poll(ctx context.Context, step func() (found int, err error)) error {
	for {
		found, err := step()
		if err != nil {
			return err
		}
		if found == 0 {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(pollInterval):
			}
		}
	}
}
