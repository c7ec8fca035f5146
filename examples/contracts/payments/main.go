// Payments captures the payment that its argument names, and relays its events
// to billing until it is interrupted.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/shopspring/decimal"

	"example.com/payments/outbox"
	"example.com/payments/outbox/events"
	"example.com/payments/outbox/webhook"
)

func capture(ctx context.Context, tx pgx.Tx, paymentID string, cents int64) error {
	id := outbox.WithID(uuid.NewString())
	v2 := events.PaymentCapturedV2{PaymentID: paymentID, Amount: decimal.New(cents, -2)}
	if err := outbox.EmitPaymentCapturedV2(ctx, tx, v2, id); err != nil {
		return err
	}
	return outbox.EmitPaymentCaptured(ctx, tx, events.PaymentCaptured{PaymentID: paymentID, Amount: cents}, id)
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: payments PAYMENT_ID")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(paymentID string) error {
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
	if err := outbox.InTx(ctx, pool, func(tx pgx.Tx) error { return capture(ctx, tx, paymentID, 1250) }); err != nil {
		return err
	}
	billing, err := webhook.NewSink(webhook.SinkConfig{URL: os.Getenv("BILLING_URL"), Secrets: []string{os.Getenv("WEBHOOK_SECRET")}})
	if err != nil {
		return err
	}
	relay, err := outbox.NewRelay(pool, outbox.Destinations{Billing: billing}, outbox.RelayOptions{})
	if err != nil {
		return err
	}
	return relay.Run(ctx)
}
