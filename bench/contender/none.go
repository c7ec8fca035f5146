package contender

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/bench/workload"
)

// None emits nothing. It shows what the application's transactions cost with no outbox.
var None = Contender{
	Name:     "none",
	Settings: "no outbox",
	Open:     func(context.Context, *pgxpool.Pool) (Outbox, error) { return noOutbox{}, nil },
}

type noOutbox struct{}

func (noOutbox) Emit(context.Context, pgx.Tx, []workload.Order) error { return nil }
func (noOutbox) Relay(context.Context, Sink) error                    { return nil }
