package main

import (
	"context"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/examples/kafka/_services/outbox"
	"github.com/outboxgen/outboxgen/examples/kafka/_services/outbox/events"
	"github.com/outboxgen/outboxgen/examples/kafka/_services/outbox/kafka"
)

// invoices has no unique key, so only the receiver keeps a repeat from being billed twice.
const billingTables = `
CREATE TABLE IF NOT EXISTS invoices (order_id bigint NOT NULL, cents bigint NOT NULL, void boolean NOT NULL DEFAULT false);
CREATE TABLE IF NOT EXISTS tax_rates (country text PRIMARY KEY, percent bigint NOT NULL);
INSERT INTO tax_rates VALUES ('DE', 19) ON CONFLICT DO NOTHING`

// runBilling writes an invoice for each order, and voids it if the order is cancelled.
func runBilling(ctx context.Context, pool *pgxpool.Pool) error {
	receiver, err := outbox.NewBillingReceiver(pool, billing{}, outbox.ReceiverOptions{})
	if err != nil {
		return err
	}
	consumer, err := kafka.NewConsumer(receiver, kafka.ConsumerConfig{
		Brokers: []string{os.Getenv("KAFKA_BROKERS")},
		Topics:  []string{"orders"},
		Group:   "billing",
	})
	if err != nil {
		return err
	}
	return consumer.Run(ctx)
}

type billing struct{}

func (billing) OrderPlaced(ctx context.Context, tx pgx.Tx, e events.OrderPlaced, _ outbox.Meta) error {
	var percent int64
	if err := tx.QueryRow(ctx, "SELECT percent FROM tax_rates WHERE country = $1", e.Country).Scan(&percent); err != nil {
		return fmt.Errorf("tax rate of %s: %w", e.Country, err)
	}
	_, err := tx.Exec(ctx, "INSERT INTO invoices (order_id, cents) VALUES ($1, $2)", e.OrderID, e.Cents*(100+percent)/100)
	return err
}

func (billing) OrderCancelled(ctx context.Context, tx pgx.Tx, e events.OrderCancelled, _ outbox.Meta) error {
	_, err := tx.Exec(ctx, "UPDATE invoices SET void = true WHERE order_id = $1", e.OrderID)
	return err
}
