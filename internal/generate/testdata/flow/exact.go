package main

import (
	"context"
	"encoding/json"
	"log"
	"math"
	"net/http/httptest"
	"reflect"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/shopspring/decimal"

	"example.com/app/everything"
	"example.com/app/everything/events"
	"example.com/app/everything/webhook"
)

// collector passes on the events that it handles.
type collector struct {
	everything.AuditHandler
	got chan events.Event
}

func (c collector) take(e events.Event) error { c.got <- e; return nil }

func (c collector) Scalars(_ context.Context, _ pgx.Tx, e events.Scalars, _ everything.Meta) error {
	return c.take(e)
}

func (c collector) Presence(_ context.Context, _ pgx.Tx, e events.Presence, _ everything.Meta) error {
	return c.take(e)
}

func (c collector) Containers(_ context.Context, _ pgx.Tx, e events.Containers, _ everything.Meta) error {
	return c.take(e)
}

func scalars(big int64, ratio float64, flag bool) events.Scalars {
	return events.Scalars{
		ID: uuid.Max, Text: "<&> 🧾", Flag: flag, Small: math.MinInt32, Big: big, Ratio: ratio,
		Price: decimal.RequireFromString("123456789012345678901234567890.10"),
		At:    time.Date(2027, 1, 2, 3, 4, 5, 123456789, time.UTC), Day: events.Date{Year: 2027, Month: 1, Day: 2},
		Blob: []byte{0, 0xff}, Extra: json.RawMessage(`{"z":9007199254740993,"a":1.50}`), Answer: events.Answer010,
	}
}

// checkExactValues sends typed values through the log, a relay, a signed webhook
// and a receiver, in the transaction of an Emit that was refused.
func checkExactValues(ctx context.Context, pool *pgxpool.Pool) {
	tree := &events.Node{Name: "a", Next: &events.Node{Children: []events.Node{}}, Children: []events.Node{}}
	cases := []struct{ sent, want events.Event }{
		{sent: scalars(1<<53+1, 0.1, true)},
		{sent: scalars(math.MaxInt64, math.MaxFloat64, false)},
		{sent: scalars(math.MinInt64, math.SmallestNonzeroFloat64, false)},
		{sent: events.Presence{}},
		{sent: events.Presence{Count: new(int32(0)), Flag: new(false), Tags: []string{}, Owner: new(""), Patch: events.Some[int64](0)}},
		{sent: events.Presence{Patch: events.Null[int64]()}},
		{
			sent: events.Containers{Tree: tree},
			want: events.Containers{Words: []string{}, Counts: map[string]int64{}, Grid: []map[string][]events.Date{}, Tree: tree},
		},
	}

	secrets := []string{"whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="}
	handled := collector{got: make(chan events.Event, len(cases))}
	receiver := must(everything.NewAuditReceiver(pool, handled, everything.ReceiverOptions{}))
	server := httptest.NewServer(must(webhook.NewHandler(receiver, webhook.HandlerConfig{Secrets: secrets})))
	to := everything.Destinations{Erp: must(webhook.NewSink(webhook.SinkConfig{URL: server.URL, Secrets: secrets})), SecondLine: everything.Elsewhere}
	relay := must(everything.NewRelay(pool, to, everything.RelayOptions{}))
	running, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- relay.Run(running) }()

	for _, c := range cases {
		check(pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			for _, ratio := range []float64{math.NaN(), math.Inf(-1)} {
				err := everything.EmitScalars(ctx, tx, scalars(0, ratio, false))
				if err == nil || !strings.Contains(err.Error(), "ratio: must be a finite number") {
					log.Fatalf("emitting %v gave %v", ratio, err)
				}
			}
			return everything.EmitAll(ctx, tx, []events.Event{c.sent})
		}))
		if c.want == nil {
			c.want = c.sent
		}
		select {
		case got := <-handled.got:
			if !reflect.DeepEqual(got, c.want) {
				log.Fatalf("got  %+v\nwant %+v", got, c.want)
			}
		case <-ctx.Done():
			log.Fatalf("%+v did not arrive", c.sent)
		}
	}
	stop()
	check(<-stopped)
	server.Close()
}
