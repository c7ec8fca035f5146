package main

import (
	"context"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/examples/kafka/_services/outbox"
	"github.com/outboxgen/outboxgen/examples/kafka/_services/outbox/events"
	"github.com/outboxgen/outboxgen/examples/kafka/_services/outbox/kafka"
)

const shopTables = `CREATE TABLE IF NOT EXISTS orders (id bigint PRIMARY KEY, cancelled boolean NOT NULL DEFAULT false)`

// runShop places 30 orders, cancels every third, and relays the events to Kafka.
func runShop(ctx context.Context, pool *pgxpool.Pool) error {
	for id := range int64(30) {
		if err := trade(ctx, pool, id); err != nil {
			return err
		}
	}

	bus, err := kafka.NewBusSink(kafka.SinkConfig{Brokers: []string{os.Getenv("KAFKA_BROKERS")}})
	if err != nil {
		return err
	}
	defer bus.Close()
	relay, err := outbox.NewRelay(pool, outbox.Destinations{Bus: bus}, outbox.RelayOptions{})
	if err != nil {
		return err
	}
	return relay.Run(ctx)
}

func trade(ctx context.Context, pool *pgxpool.Pool, id int64) error {
	order := events.OrderPlaced{OrderID: id, Country: "DE", Cents: 1000}
	if id == 0 {
		order.Country = "VN" // for which billing has no tax rate
	}
	err := outbox.InTx(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "INSERT INTO orders (id) VALUES ($1)", id); err != nil {
			return err
		}
		return outbox.EmitOrderPlaced(ctx, tx, order)
	})
	if err != nil || id%3 != 0 {
		return err
	}
	return outbox.InTx(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "UPDATE orders SET cancelled = true WHERE id = $1", id); err != nil {
			return err
		}
		return outbox.EmitOrderCancelled(ctx, tx, events.OrderCancelled{OrderID: id})
	})
}
