package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/shop/outbox"
	"example.com/shop/outbox/events"
)

type oldRow struct {
	ID      int64
	Type    string
	Payload []byte
}

// move hands an order's unsent rows to the new outbox, oldest first.
func move(ctx context.Context, tx pgx.Tx, orderID int64) error {
	rows, _ := tx.Query(ctx, `SELECT id, type, payload FROM old_outbox
		WHERE order_id = $1 AND done_at IS NULL ORDER BY id FOR UPDATE`, orderID)
	unsent, err := pgx.CollectRows(rows, pgx.RowToStructByPos[oldRow])
	if err != nil {
		return err
	}
	for _, row := range unsent {
		if err := moveRow(ctx, tx, row); err != nil {
			return fmt.Errorf("old_outbox row %d: %w", row.ID, err)
		}
	}
	return nil
}

func moveRow(ctx context.Context, tx pgx.Tx, row oldRow) error {
	if row.Type != events.TypeStatusChanged {
		return fmt.Errorf("unknown type %q", row.Type)
	}
	var e events.StatusChanged
	if err := json.Unmarshal(row.Payload, &e); err != nil {
		return err
	}
	// Decoding ignores a field that the YAML file lacks, so compare before letting go of the row.
	data, err := e.EventData()
	if err != nil {
		return err
	}
	marked, err := tx.Exec(ctx, `UPDATE old_outbox SET done_at = now() WHERE id = $1 AND payload = $2`, row.ID, string(data))
	if err != nil {
		return err
	}
	if marked.RowsAffected() == 0 {
		return errors.New("the payload would change")
	}
	return outbox.EmitStatusChanged(ctx, tx, e, outbox.WithID(strconv.FormatInt(row.ID, 10)))
}

// sweep moves the rows of orders that the new code does not touch, until ctx ends.
func sweep(ctx context.Context, pool *pgxpool.Pool) {
	for tick := time.Tick(200 * time.Millisecond); ctx.Err() == nil; <-tick {
		rows, _ := pool.Query(ctx, `SELECT DISTINCT order_id FROM old_outbox WHERE done_at IS NULL`)
		orders, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		if err != nil {
			slog.Error("listing old events", "error", err)
		}
		for _, id := range orders {
			if err := outbox.InTx(ctx, pool, func(tx pgx.Tx) error { return move(ctx, tx, id) }); err != nil {
				slog.Error("moving old events", "order", id, "error", err)
			}
		}
	}
}
