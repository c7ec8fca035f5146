package contender

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// SkipLocked is the loop that teams write by hand: lock the unsent rows, send them, mark them.
var SkipLocked = skipLockedWith(10_000).or(skipLockedWith(100), skipLockedWith(1_000))

func skipLockedWith(batch int) Contender {
	return Contender{
		Name:     "skip-locked",
		Settings: fmt.Sprintf("sent_at with a partial index, batch %d", batch),
		Open: func(ctx context.Context, pool *pgxpool.Pool) (Outbox, error) {
			_, err := pool.Exec(ctx, plainTable+unsentIndex)
			return skipLockedOutbox{pool: pool, batch: batch}, err
		},
	}
}

type skipLockedOutbox struct {
	plainEmitter
	pool  *pgxpool.Pool
	batch int
}

func (o skipLockedOutbox) Relay(ctx context.Context, sink Sink) error {
	return poll(ctx, func() (int, error) {
		var sent []int64
		err := pgx.BeginFunc(ctx, o.pool, func(tx pgx.Tx) error {
			rows, err := tx.Query(ctx, `SELECT position, payload, created_at, id, type, key FROM events
				WHERE sent_at IS NULL ORDER BY position LIMIT $1 FOR UPDATE SKIP LOCKED`, o.batch)
			if err != nil {
				return err
			}
			var position int64
			var payload []byte
			if _, err := pgx.ForEachRow(rows, []any{&position, &payload, nil, nil, nil, nil}, func() error {
				sink(payload)
				sent = append(sent, position)
				return nil
			}); err != nil || len(sent) == 0 {
				return err
			}
			_, err = tx.Exec(ctx, "UPDATE events SET sent_at = now() WHERE position = ANY($1)", sent)
			return err
		})
		return len(sent), err
	})
}
