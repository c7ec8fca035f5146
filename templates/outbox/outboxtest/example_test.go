package outboxtest_test

import (
	"context"
	"testing"

	"github.com/outboxgen/outboxgen/generated/outbox"
	"github.com/outboxgen/outboxgen/generated/outbox/events"
	"github.com/outboxgen/outboxgen/generated/outbox/outboxtest"
)

// The examples need payload types, so they use an output. These stand for what its test has.
var (
	t          *testing.T
	ops        *outbox.Admin
	relay      *outbox.Relay
	receiver   *outbox.Receiver
	placeOrder func(context.Context)
)

func ExampleRecord() {
	emitted := outboxtest.Record(t, placeOrder)
	if order := outboxtest.One[events.OrderCreated](emitted); order.Currency != "EUR" {
		t.Errorf("the order is in %s", order.Currency)
	}
}

func ExampleOutbox_Committed() {
	emitted := outboxtest.New(t, ops).Committed(func() { placeOrder(t.Context()) })
	emitted.Are(events.OrderCreated{CustomerID: "c-1", Currency: "EUR"})
}

func ExampleOutbox_Drain() {
	placeOrder(t.Context())
	outboxtest.New(t, ops).Drain(relay)
	// The relay's destinations now have the order.
}

func ExampleDeliverTwice() {
	order := events.OrderCreated{CustomerID: "c-1", Currency: "EUR"}
	outboxtest.DeliverTwice(t, receiver, outboxtest.Message(t, events.Source, order))
	// The handler's effect should now be there once.
}
