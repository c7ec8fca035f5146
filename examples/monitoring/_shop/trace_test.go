package main

import (
	"context"
	"encoding/base64"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/outbox"
	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/outbox/events"
	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/outbox/outboxotel"
	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/outbox/outboxtest"
	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/outbox/webhook"
)

type billing struct{ tracer trace.Tracer }

func (b billing) OrderChanged(ctx context.Context, _ pgx.Tx, _ events.OrderChanged, _ outbox.Meta) error {
	_, span := b.tracer.Start(ctx, "invoice")
	span.End()
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The test of the directory above generates the code, and runs this on an empty database.
func TestOneTraceRunsFromEmitThroughAWebhookToTheHandler(t *testing.T) {
	pool := must(pgxpool.New(t.Context(), os.Getenv("DATABASE_URL")))
	defer pool.Close()
	ops := must(outbox.NewAdmin(pool))
	if err := ops.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	recorder := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
	defer must(outboxotel.Instrument(nil, outboxotel.Options{TracerProvider: provider}))()
	tracer := provider.Tracer("shop")

	secrets := []string{"whsec_" + base64.StdEncoding.EncodeToString([]byte("a secret of thirty-two bytes ..."))}
	receiver := must(outbox.NewBillingReceiver(pool, billing{tracer}, outbox.ReceiverOptions{}))
	server := httptest.NewServer(must(webhook.NewHandler(receiver, webhook.HandlerConfig{Secrets: secrets})))
	defer server.Close()
	erp := must(webhook.NewSink(webhook.SinkConfig{URL: server.URL, Secrets: secrets}))

	ctx, checkout := tracer.Start(t.Context(), "checkout")
	if err := changeOrder(ctx, pool, "7", "placed"); err != nil {
		t.Fatal(err)
	}
	checkout.End()
	outboxtest.New(t, ops).Drain(must(outbox.NewRelay(pool, outbox.Destinations{Erp: erp, Crm: outbox.Elsewhere}, outbox.RelayOptions{})))

	names := make(map[trace.SpanID]string)
	for _, span := range recorder.Ended() {
		names[span.SpanContext().SpanID()] = span.Name()
	}
	var got []string
	for _, span := range recorder.Ended() {
		if span.SpanContext().TraceID() != checkout.SpanContext().TraceID() {
			t.Errorf("%s is in another trace", span.Name())
		}
		words := []string{names[span.Parent().SpanID()], ">", span.Name(), "(" + span.SpanKind().String() + ")"}
		for _, link := range span.Links() {
			words = append(words, "links to", names[link.SpanContext.SpanID()])
		}
		got = append(got, strings.Join(words, " "))
	}
	slices.Sort(got)
	want := []string{
		" > checkout (internal)",
		"checkout > create erp (producer)",
		"create erp > process (consumer) links to create erp",
		"create erp > send erp (client) links to create erp",
		"process > invoice (internal)",
	}
	if got = slices.Compact(got); !slices.Equal(got, want) { // a loaded machine may send twice
		t.Errorf("got spans %q\nwant %q", got, want)
	}
}
