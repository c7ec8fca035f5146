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

const shippingTables = `CREATE TABLE IF NOT EXISTS parcels (order_id bigint NOT NULL, recalled boolean NOT NULL DEFAULT false)`

// runShipping keeps a parcel for each order that stands.
func runShipping(ctx context.Context, pool *pgxpool.Pool) error {
	receiver, err := outbox.NewShippingReceiver(pool, shipping{}, outbox.ReceiverOptions{})
	if err != nil {
		return err
	}
	consumer, err := kafka.NewConsumer(receiver, kafka.ConsumerConfig{
		Brokers: []string{os.Getenv("KAFKA_BROKERS")},
		Topics:  []string{"orders"},
		Group:   "shipping",
	})
	if err != nil {
		return err
	}
	return consumer.Run(ctx)
}

type shipping struct{}

func (shipping) OrderPlaced(ctx context.Context, tx pgx.Tx, e events.OrderPlaced, _ outbox.Meta) error {
	_, err := tx.Exec(ctx, "INSERT INTO parcels (order_id) VALUES ($1)", e.OrderID)
	return err
}

// OrderCancelled can count on the parcel being there, since an order's events arrive in order.
func (shipping) OrderCancelled(ctx context.Context, tx pgx.Tx, e events.OrderCancelled, _ outbox.Meta) error {
	_, err := tx.Exec(ctx, "UPDATE parcels SET recalled = true WHERE order_id = $1", e.OrderID)
	return err
}
