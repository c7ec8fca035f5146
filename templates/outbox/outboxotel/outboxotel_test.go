package outboxotel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/outboxgen/outboxgen/templates/outbox"
)

type watched struct {
	*hooks
	spans   *tracetest.SpanRecorder
	metrics *sdkmetric.ManualReader
}

func watch(t *testing.T) watched {
	w := watched{spans: tracetest.NewSpanRecorder(), metrics: sdkmetric.NewManualReader()}
	var err error
	w.hooks, err = newHooks(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(w.spans)).Tracer(scope),
		sdkmetric.NewMeterProvider(sdkmetric.WithReader(w.metrics)).Meter(scope))
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func (w watched) emit(t *testing.T, id string) outbox.Meta {
	headers, end := w.StartEmission(t.Context(), outbox.Emission{ID: id, Destinations: []string{"erp", "crm"}})
	end(nil)
	return outbox.Meta{ID: id, Headers: headers}
}

func (w watched) lastSpan() sdktrace.ReadOnlySpan {
	ended := w.spans.Ended()
	return ended[len(ended)-1]
}

// measures checks the counters, as name, outcome, error type and count, and the histograms, as name, count and sum.
func (w watched) measures(t *testing.T, want ...string) {
	t.Helper()
	var collected metricdata.ResourceMetrics
	if err := w.metrics.Collect(t.Context(), &collected); err != nil {
		t.Fatal(err)
	}
	text := func(set attribute.Set, key attribute.Key) string {
		value, _ := set.Value(key)
		return value.AsString()
	}
	var got []string
	for _, m := range collected.ScopeMetrics[0].Metrics {
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			for _, p := range data.DataPoints {
				got = append(got, fmt.Sprintf("%s %s/%s %d", m.Name, text(p.Attributes, outcomeKey), text(p.Attributes, errorTypeKey), p.Value))
			}
		case metricdata.Histogram[float64]:
			for _, p := range data.DataPoints {
				got = append(got, fmt.Sprintf("%s %d in %d min", m.Name, p.Count, int(p.Sum/60)))
			}
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestABatchLinksToEachEventAndCountsEachResult(t *testing.T) {
	w := watch(t)
	batch := []outbox.Attempt{{Meta: w.emit(t, "a"), Waited: 5 * time.Minute}, {Meta: w.emit(t, "b")}, {Meta: outbox.Meta{ID: "untraced"}}}
	ctx, _ := w.tracer.Start(t.Context(), "main")
	_, end := w.StartAttempts(ctx, "erp", batch)
	end([]outbox.AttemptResult{{}, {Err: outbox.Permanent(errors.New("no")), Dead: true}, {Err: outbox.Unavailable(errors.New("down"))}})

	send := w.lastSpan()
	if send.Parent().IsValid() || len(send.Links()) != 2 || send.Status().Code != codes.Error || !slices.Contains(send.Attributes(), batchSizeKey.Int(3)) {
		t.Errorf("the span has parent %v, links %v, status %v and %v", send.Parent(), send.Links(), send.Status(), send.Attributes())
	}
	w.measures(t,
		"messaging.client.operation.duration 1 in 0 min",
		"messaging.client.sent.messages dead/permanent 1",
		"messaging.client.sent.messages delivered/ 1",
		"messaging.client.sent.messages failed/unavailable 1",
		"outbox.delivery.latency 1 in 5 min")
}

func TestAHandlerUnderAServersSpanOnlyLinksToItsEvent(t *testing.T) {
	w := watch(t)
	m := w.emit(t, "a")
	created := w.lastSpan().SpanContext()
	ctx, server := w.tracer.Start(t.Context(), "POST")
	_, end := w.StartHandler(ctx, "billing", m)
	end(nil)
	if process := w.lastSpan(); !process.Parent().Equal(server.SpanContext()) || process.Links()[0].SpanContext.SpanID() != created.SpanID() {
		t.Errorf("the span has parent %v and links %v", process.Parent(), process.Links())
	}
	for _, outcome := range []outbox.ReceiptOutcome{outbox.ReceiptApplied, outbox.ReceiptRepeat, outbox.ReceiptRepeat} {
		w.Received(ctx, outbox.Receipt{Consumer: "billing", Outcome: outcome})
	}
	w.measures(t, "messaging.client.consumed.messages applied/ 1", "messaging.client.consumed.messages repeat/ 2", "messaging.process.duration 1 in 0 min")
}

func TestASendersOwnTraceContextIsKeptAndABrokenOneIgnored(t *testing.T) {
	w := watch(t)
	own := map[string]string{"TraceParent": "00-11111111111111111111111111111111-2222222222222222-01"}
	if added, _ := w.StartEmission(t.Context(), outbox.Emission{Headers: own}); added != nil || len(w.spans.Started()) > 0 {
		t.Errorf("added %v, and started %d spans", added, len(w.spans.Started()))
	}
	_, end := w.StartHandler(t.Context(), "billing", outbox.Meta{Headers: map[string]string{"traceparent": "nonsense"}})
	end(nil)
	if process := w.lastSpan(); process.Parent().IsValid() || len(process.Links()) > 0 {
		t.Errorf("the span has parent %v and links %v", process.Parent(), process.Links())
	}
}

func TestASecondInstrumentIsRefusedUntilTheFirstStops(t *testing.T) {
	stopFirst, err := Instrument(nil, Options{})
	if err != nil {
		t.Fatal(err)
	}
	refused := func() {
		t.Helper()
		if _, err := Instrument(nil, Options{}); !strings.Contains(fmt.Sprint(err), "already") {
			t.Fatalf("got %v, want a refusal", err)
		}
	}
	refused()
	stopFirst()
	stopSecond, err := Instrument(nil, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer stopSecond()
	stopFirst() // again, which must not free the second's place
	refused()
}
