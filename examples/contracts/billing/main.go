// Billing books payments. It prints its URL, and then its counts after each request.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/shopspring/decimal"

	"example.com/billing/outbox"
	"example.com/billing/outbox/events/payments"
	"example.com/billing/outbox/webhook"
)

type ledger struct{}

func (l ledger) PaymentsPaymentCaptured(ctx context.Context, tx pgx.Tx, e payments.PaymentCaptured, m outbox.Meta) error {
	return l.PaymentsPaymentCapturedV2(ctx, tx, payments.PaymentCapturedV2{PaymentID: e.PaymentID, Amount: decimal.New(e.Amount, -2)}, m)
}

func (ledger) PaymentsPaymentCapturedV2(ctx context.Context, tx pgx.Tx, e payments.PaymentCapturedV2, _ outbox.Meta) error {
	_, err := tx.Exec(ctx, "INSERT INTO ledger (payment_id, amount) VALUES ($1, $2)", e.PaymentID, e.Amount)
	return err
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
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
	// With no unique key, only the receiver keeps a payment from being booked twice.
	if _, err := pool.Exec(ctx, "CREATE TABLE IF NOT EXISTS ledger (payment_id text NOT NULL, amount numeric NOT NULL)"); err != nil {
		return err
	}
	receiver, err := outbox.NewLedgerReceiver(pool, ledger{}, outbox.ReceiverOptions{})
	if err != nil {
		return err
	}
	handler, err := webhook.NewHandler(receiver, webhook.HandlerConfig{Secrets: []string{os.Getenv("WEBHOOK_SECRET")}})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	server := &http.Server{ReadTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r)
		stats := receiver.Stats()
		fmt.Printf("%d applied, %d repeated, %d unsubscribed\n", stats.Applied, stats.Repeats, stats.Unsubscribed)
	})}
	return serve(ctx, server, listener)
}

// serve runs a server until ctx ends, and then lets the requests in flight finish.
func serve(ctx context.Context, server *http.Server, listener net.Listener) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	return errors.Join(server.Shutdown(grace), server.Close())
}
