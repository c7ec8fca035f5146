// Shop is the release that takes over from a hand-made outbox.
//
//	shop               relays, and sweeps the old table
//	shop ORDER STATUS  changes an order
//
// It reads DATABASE_URL and WAREHOUSE_URL.
package main

import (
	"bytes"
	"context"
	"log"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/shop/outbox"
	"example.com/shop/outbox/events"
	"example.com/shop/outbox/webhook"
)

func main() {
	if len(os.Args) != 1 && len(os.Args) != 3 {
		log.Fatal("usage: shop [ORDER STATUS]")
	}
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()
	if err := outbox.Migrate(ctx, pool); err != nil {
		return err
	}
	if len(args) == 2 {
		id, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil {
			return err
		}
		return setStatus(ctx, pool, id, args[1])
	}

	relay, err := outbox.NewRelay(pool, outbox.Destinations{Warehouse: outbox.SinkFunc(post)}, outbox.RelayOptions{})
	if err != nil {
		return err
	}
	go sweep(ctx, pool)
	return relay.Run(ctx)
}

func setStatus(ctx context.Context, pool *pgxpool.Pool, id int64, status string) error {
	return outbox.InTx(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE orders SET status = $2 WHERE id = $1`, id, status); err != nil {
			return err
		}
		if err := move(ctx, tx, id); err != nil {
			return err
		}
		return outbox.EmitStatusChanged(ctx, tx, events.StatusChanged{OrderID: id, Status: status})
	})
}

// post makes the request that the old relay made.
func post(ctx context.Context, m outbox.Message) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, os.Getenv("WAREHOUSE_URL"), bytes.NewReader(m.Data))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("X-Event-Id", m.ID)
	req.Header.Set("X-Event-Type", m.Type)
	resp, err := http.DefaultClient.Do(req)
	if err := webhook.Classify(resp, err); err != nil {
		return err
	}
	return resp.Body.Close()
}
