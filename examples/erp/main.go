// Erp receives the shop's events on a webhook, and writes one invoice for each order.
//
// It reads DATABASE_URL (its own) and WEBHOOK_SECRET.
package main

import (
	"context"
	"errors"
	"flag"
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

	"github.com/outboxgen/outboxgen/generated/outbox"
	"github.com/outboxgen/outboxgen/generated/outbox/events"
	"github.com/outboxgen/outboxgen/generated/outbox/webhook"
)

// invoices has no unique key, so only the receiver keeps a repeat from being billed twice.
const tables = `
CREATE TABLE IF NOT EXISTS invoices (order_id uuid NOT NULL, total numeric NOT NULL, currency text NOT NULL);
CREATE TABLE IF NOT EXISTS deliveries (event_id text NOT NULL, relay text NOT NULL)`

type billing struct{}

func (billing) OrderCreated(ctx context.Context, tx pgx.Tx, e events.OrderCreated, _ outbox.Meta) error {
	var total decimal.Decimal
	for _, item := range e.Items {
		total = total.Add(item.Price.Mul(decimal.NewFromInt32(item.Quantity)))
	}
	_, err := tx.Exec(ctx, "INSERT INTO invoices (order_id, total, currency) VALUES ($1, $2, $3)", e.OrderID, total, e.Currency)
	return err
}

func main() {
	addr := flag.String("listen", "127.0.0.1:8080", "the webhook's address")
	victim := flag.String("hang-on", "", "a relay whose 30th delivery is applied but never answered")
	flag.Parse()
	if err := run(*addr, *victim); err != nil {
		log.Fatal(err)
	}
}

func run(addr, victim string) error {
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
	if _, err := pool.Exec(ctx, tables); err != nil {
		return err
	}

	receiver, err := outbox.NewBillingReceiver(pool, billing{}, outbox.ReceiverOptions{})
	if err != nil {
		return err
	}
	handler, err := webhook.NewHandler(&auditor{next: receiver, pool: pool, victim: victim},
		webhook.HandlerConfig{Secrets: []string{os.Getenv("WEBHOOK_SECRET")}})
	if err != nil {
		return err
	}

	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	log.Printf("listening on http://%s", listener.Addr())
	server := &http.Server{Handler: withRelayName(handler), ReadTimeout: time.Minute}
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
