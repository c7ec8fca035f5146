package outbox_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/generated/outbox"
	"github.com/outboxgen/outboxgen/generated/outbox/events"
	"github.com/outboxgen/outboxgen/generated/outbox/webhook"
)

// These stand for what a service has at hand.
var (
	ctx     = context.Background()
	pool    *pgxpool.Pool
	orderID = uuid.New()
)

func ExampleMigrate() {
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	if err := outbox.Migrate(ctx, pool); err != nil {
		log.Fatal(err)
	}
}

// Any transaction will do. The event is delivered if and only if it commits.
func ExampleEmitOrderCreated() {
	order := events.OrderCreated{OrderID: orderID, CustomerID: "c-1042", Currency: events.CurrencyEUR}
	err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO orders (id) VALUES ($1)`, order.OrderID); err != nil {
			return err
		}
		return outbox.EmitOrderCreated(ctx, tx, order, outbox.WithHeader("tenant", "acme"))
	})
	if err != nil {
		log.Fatal(err)
	}
}

// The two events share a key, so they arrive in this order.
func ExampleEmitAll() {
	err := outbox.InTx(ctx, pool, func(tx pgx.Tx) error {
		return outbox.EmitAll(ctx, tx, []events.Event{
			events.OrderCreated{OrderID: orderID, CustomerID: "c-1042", Currency: events.CurrencyEUR},
			events.OrderShipped{OrderID: orderID, TrackingNumber: "1Z999"},
		})
	})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleInTx() {
	err := outbox.InTx(ctx, pool, func(tx pgx.Tx) error {
		// Lock the row and then emit, so that an order's events are in the order of its changes.
		if _, err := tx.Exec(ctx, `UPDATE orders SET status = 'shipped' WHERE id = $1`, orderID); err != nil {
			return err
		}
		return outbox.EmitOrderShipped(ctx, tx, events.OrderShipped{OrderID: orderID, TrackingNumber: "1Z999"})
	})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleNewRelay() {
	erp, err := webhook.NewSink(webhook.SinkConfig{URL: os.Getenv("ERP_URL"), Secrets: []string{os.Getenv("ERP_SECRET")}})
	if err != nil {
		log.Fatal(err)
	}
	relay, err := outbox.NewRelay(pool, outbox.Destinations{Erp: erp, Crm: outbox.Elsewhere}, outbox.RelayOptions{})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := relay.Run(ctx); err != nil {
		log.Print(err)
	}
}

// A Sink is anything with a Send method. A relay gives it the stored message.
func ExampleSink() {
	var archive outbox.Sink = table{pool}
	if _, err := outbox.NewRelay(pool, outbox.Destinations{Erp: archive, Crm: outbox.Elsewhere}, outbox.RelayOptions{}); err != nil {
		log.Fatal(err)
	}
}

type table struct{ pool *pgxpool.Pool }

// Send may be given a message again, so it drops repeats by their id.
func (t table) Send(ctx context.Context, m outbox.Message) error {
	_, err := t.pool.Exec(ctx, `INSERT INTO archive (id, payload) VALUES ($1, $2) ON CONFLICT (id) DO NOTHING`, m.ID, m.Data)
	return err
}

func ExampleSinkFunc() {
	printer := outbox.SinkFunc(func(_ context.Context, m outbox.Message) error {
		_, err := fmt.Printf("%s %s\n", m.Type, m.Data)
		return err
	})
	if err := printer.Send(ctx, outbox.Message{Type: events.TypeProductViewed, Data: []byte(`{"sku":"tea"}`)}); err != nil {
		log.Fatal(err)
	}
	// Output: shop.product.viewed {"sku":"tea"}
}

// A sink or handler marks a refusal that only a person can mend. The mark survives wrapping.
func ExamplePermanent() {
	err := fmt.Errorf("erp: %w", outbox.Permanent(errors.New("no such customer")))
	fmt.Println(err, outbox.IsPermanent(err))
	// Output: erp: no such customer true
}

// Use it only if the event cannot have been processed. After a timeout, return the plain error.
func ExampleUnavailable() {
	err := outbox.Unavailable(errors.New("closed for maintenance"))
	fmt.Println(outbox.IsUnavailable(err), outbox.IsPermanent(err))
	// Output: true false
}

func ExampleRetryAfter() {
	thisEventWaits := outbox.RetryAfter(errors.New("the order is locked"), time.Minute)
	allEventsWait := outbox.Unavailable(outbox.RetryAfter(errors.New("over quota"), time.Hour))
	fmt.Println(outbox.RetryDelay(thisEventWaits))
	fmt.Println(outbox.RetryDelay(allEventsWait))
	// Output:
	// 1m0s true
	// 1h0m0s true
}

func ExampleNewBillingReceiver() {
	receiver, err := outbox.NewBillingReceiver(pool, billing{}, outbox.ReceiverOptions{})
	if err != nil {
		log.Fatal(err)
	}
	handler, err := webhook.NewHandler(receiver, webhook.HandlerConfig{Secrets: []string{os.Getenv("SHOP_SECRET")}})
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("POST /events", handler)
}

type billing struct{}

// What OrderCreated writes in tx commits once, however often the event arrives.
func (billing) OrderCreated(ctx context.Context, tx pgx.Tx, e events.OrderCreated, _ outbox.Meta) error {
	_, err := tx.Exec(ctx, `INSERT INTO invoices (order_id, customer_id) VALUES ($1, $2)`, e.OrderID, e.CustomerID)
	return err
}

// Once the ERP is mended, its dead events are sent again.
func ExampleNewAdmin() {
	ops, err := outbox.NewAdmin(pool)
	if err != nil {
		log.Fatal(err)
	}
	dead := outbox.Filter{Destination: outbox.DestinationErp, States: []outbox.State{outbox.StateDead}, All: true}
	outcome, err := ops.Retry(ctx, dead, outbox.Change{Reason: "the ERP knows the customers now"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outcome.Applied, "of", outcome.Matched, "events are on their way")
}
