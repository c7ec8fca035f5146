// Package outboxotel reports the outbox to OpenTelemetry: metrics, and traces that run
// from Emit through the relay to the handler.
package outboxotel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/outboxgen/outboxgen/templates/outbox"
)

const scope = "outboxgen"

// These follow version 1.45 of the semantic conventions. They are spelt out because
// importing that version would force the newest OpenTelemetry on this module.
const (
	schemaURL = "https://opentelemetry.io/schemas/1.45.0"

	systemKey        = attribute.Key("messaging.system.name")
	operationNameKey = attribute.Key("messaging.operation.name")
	operationTypeKey = attribute.Key("messaging.operation.type")
	destinationKey   = attribute.Key("messaging.destination.name")
	consumerKey      = attribute.Key("messaging.consumer.group.name")
	messageIDKey     = attribute.Key("messaging.message.id")
	batchSizeKey     = attribute.Key("messaging.batch.message_count")
	eventTypeKey     = attribute.Key("cloudevents.event_type")
	errorTypeKey     = attribute.Key("error.type")
)

const (
	outcomeKey = attribute.Key("outbox.outcome")
	stateKey   = attribute.Key("outbox.state")
	tryKey     = attribute.Key("outbox.try")
)

// Options say where telemetry goes. The zero value uses OpenTelemetry's global providers.
type Options struct {
	// TracerProvider gets the spans. The default is [otel.GetTracerProvider].
	TracerProvider trace.TracerProvider
	// MeterProvider gets the metrics. The default is [otel.GetMeterProvider].
	MeterProvider metric.MeterProvider
}

// instrumented is set from an Instrument until its stop.
var instrumented atomic.Bool

// Instrument traces and counts every Emit, send and receipt in this process, until stop is
// called. Unless ops is nil, each collection of metrics also reads the backlogs from the
// database, and those are what the alert rules need. A second call before stop fails, since
// everything would be counted twice.
func Instrument(ops *outbox.Admin, opts Options) (stop func(), err error) {
	if !instrumented.CompareAndSwap(false, true) {
		return nil, errors.New("outboxotel: this process is instrumented already; call Instrument once, or stop the earlier one first")
	}
	meter := cmp.Or(opts.MeterProvider, otel.GetMeterProvider()).Meter(scope, metric.WithSchemaURL(schemaURL))
	h, err := newHooks(cmp.Or(opts.TracerProvider, otel.GetTracerProvider()).Tracer(scope, trace.WithSchemaURL(schemaURL)), meter)
	var gauges metric.Registration
	if err == nil && ops != nil {
		gauges, err = observeStatus(ops, meter)
	}
	if err != nil {
		instrumented.Store(false)
		return nil, fmt.Errorf("outboxotel: %w", err)
	}
	remove := outbox.AddHooks(outbox.Hooks{Emission: h, Attempt: h, Receipt: h})
	return sync.OnceFunc(func() {
		defer instrumented.Store(false)
		remove()
		if gauges != nil {
			if err := gauges.Unregister(); err != nil {
				otel.Handle(err)
			}
		}
	}), nil
}

// operation returns the attributes that every span and measurement of an operation has.
func operation(name string, more ...attribute.KeyValue) []attribute.KeyValue {
	return append([]attribute.KeyValue{systemKey.String("outbox"), operationNameKey.String(name), operationTypeKey.String(name)}, more...)
}

// errorType returns no attribute for nil, and otherwise one with few possible values.
func errorType(err error) []attribute.KeyValue {
	class := "_OTHER"
	switch _, throttled := outbox.RetryDelay(err); {
	case err == nil:
		return nil
	case outbox.IsPermanent(err):
		class = "permanent"
	case outbox.IsUnavailable(err):
		class = "unavailable"
	case throttled:
		class = "throttled"
	case errors.Is(err, context.DeadlineExceeded):
		class = "timeout"
	}
	return []attribute.KeyValue{errorTypeKey.String(class)}
}
