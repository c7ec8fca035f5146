package contender

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/bench/workload"
)

const plainTable = `CREATE TABLE IF NOT EXISTS events (
	position   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	created_at timestamptz NOT NULL DEFAULT now(),
	id         uuid NOT NULL,
	type       text NOT NULL,
	key        text NOT NULL,
	payload    json NOT NULL
);`

const unsentIndex = `ALTER TABLE events ADD IF NOT EXISTS sent_at timestamptz;
CREATE INDEX IF NOT EXISTS unsent ON events (position) WHERE sent_at IS NULL;`

// plainEmitter writes to plainTable.
type plainEmitter struct{}

func (plainEmitter) Emit(ctx context.Context, tx pgx.Tx, orders []workload.Order) error {
	rows, err := encode(orders, func(order workload.Order, payload []byte) []any {
		return []any{[16]byte(uuid.New()), topic, order.OrderID.String(), payload}
	})
	if err != nil {
		return err
	}
	if len(rows) == 1 {
		_, err = tx.Exec(ctx, "INSERT INTO events (id, type, key, payload) VALUES ($1, $2, $3, $4)", rows[0]...)
	} else {
		_, err = tx.CopyFrom(ctx, pgx.Identifier{"events"}, []string{"id", "type", "key", "payload"}, pgx.CopyFromRows(rows))
	}
	return err
}

// Bare is the ceiling, not an outbox: COPY in, one SELECT out, and no record of what was sent.
var Bare = Contender{
	Name:     "bare",
	Settings: "COPY in, one SELECT out, nothing recorded",
	Open: func(ctx context.Context, pool *pgxpool.Pool) (Outbox, error) {
		_, err := pool.Exec(ctx, plainTable)
		return bareOutbox{pool: pool}, err
	},
}

type bareOutbox struct {
	plainEmitter
	pool *pgxpool.Pool
}

func (o bareOutbox) Relay(ctx context.Context, sink Sink) error {
	rows, err := o.pool.Query(ctx, "SELECT payload, position, created_at, id, type, key FROM events")
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		sink(rows.RawValues()[0])
	}
	return rows.Err()
}
