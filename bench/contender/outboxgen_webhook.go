package contender

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/generated/outbox"
	"github.com/outboxgen/outboxgen/generated/outbox/events"
	"github.com/outboxgen/outboxgen/generated/outbox/webhook"
)

const (
	// slowAnswer is how long the receiver of [OutboxgenSlowWebhook] takes.
	slowAnswer = 20 * time.Millisecond
	// relayConcurrency is the default Policy.Concurrency.
	relayConcurrency = 32

	invoicesTable = `CREATE TABLE invoices (order_id uuid NOT NULL, customer_id text NOT NULL);`
	addInvoice    = `INSERT INTO invoices VALUES ($1, $2)`
)

var secrets = []string{"whsec_YSBzZWNyZXQgZm9yIHRoZSBiZW5jaG1hcmtz"}

// The generated relay and signed webhooks, over loopback HTTP.
var (
	OutboxgenSlowWebhook = overWebhook("defaults", slowEndpoint)
	OutboxgenEndToEnd    = overWebhook("defaults, signed, into the generated receiver", generatedEndpoint)
)

type webhookOutbox struct {
	generatedOutbox
	endpoint func(*pgxpool.Pool, Sink) (http.Handler, error)
}

func overWebhook(settings string, endpoint func(*pgxpool.Pool, Sink) (http.Handler, error)) Contender {
	return Contender{Name: "outboxgen", Settings: settings, Open: func(ctx context.Context, pool *pgxpool.Pool) (Outbox, error) {
		_, err := pool.Exec(ctx, invoicesTable)
		return webhookOutbox{generatedOutbox{pool}, endpoint}, errors.Join(err, outbox.Migrate(ctx, pool))
	}}
}

func (o webhookOutbox) Relay(ctx context.Context, sink Sink) error {
	handler, err := o.endpoint(o.pool, sink)
	if err != nil {
		return err
	}
	server := httptest.NewServer(handler)
	defer server.Close()
	erp, err := webhook.NewSink(webhook.SinkConfig{URL: server.URL, Secrets: secrets})
	if err != nil {
		return err
	}
	return o.relayTo(ctx, outbox.Policy{}, erp)
}

// slowEndpoint spoils the trial if an event arrives before an earlier one of its key.
func slowEndpoint(_ *pgxpool.Pool, sink Sink) (http.Handler, error) {
	var lastOfKey sync.Map
	return webhook.NewHandler(outbox.SinkFunc(func(_ context.Context, m outbox.Message) error {
		time.Sleep(slowAnswer)
		if last, ok := lastOfKey.Swap(m.Key, m.ID); ok && fmt.Sprint(last) > m.ID { // one process made these UUIDv7s
			sink(nil)
		}
		sink(m.Data)
		return nil
	}), webhook.HandlerConfig{Secrets: secrets, Logger: quiet})
}

type invoicing Sink

func (sink invoicing) OrderCreated(ctx context.Context, tx pgx.Tx, e events.OrderCreated, _ outbox.Meta) error {
	_, err := tx.Exec(ctx, addInvoice, [16]byte(e.OrderID), e.CustomerID)
	sink([]byte(e.CustomerID))
	return err
}

func generatedEndpoint(pool *pgxpool.Pool, sink Sink) (http.Handler, error) {
	receiver, err := outbox.NewBillingReceiver(pool, invoicing(sink), outbox.ReceiverOptions{Logger: quiet})
	if err != nil {
		return nil, err
	}
	return webhook.NewHandler(receiver, webhook.HandlerConfig{Secrets: secrets, Logger: quiet})
}
