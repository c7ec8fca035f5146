package kiosk

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	_ "modernc.org/sqlite"

	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/kiosk/outbox"
	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/kiosk/outbox/events"
	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/kiosk/outbox/outboxotel"
	"github.com/outboxgen/outboxgen/examples/monitoring/_shop/kiosk/outbox/outboxtest"
)

type ledger struct{}

func (ledger) TicketSold(_ context.Context, _ *sql.Tx, e events.TicketSold, _ outbox.Meta) error {
	if e.Seat == "roof" {
		return outbox.Permanent(errors.New("no such seat"))
	}
	return nil
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func open(t *testing.T) (*sql.DB, *outbox.Admin, *outbox.Receiver) {
	db := must(sql.Open("sqlite", "file:"+filepath.Join(t.TempDir(), "db")+"?_pragma=journal_mode(wal)&_pragma=busy_timeout(30000)&_txlock=immediate"))
	t.Cleanup(func() { db.Close() })
	check(outbox.Migrate(t.Context(), db))
	return db, must(outbox.NewAdmin(db)), must(outbox.NewLedgerReceiver(db, ledger{}, outbox.ReceiverOptions{}))
}

func TestTheTestHelpersWorkOnSQLite(t *testing.T) {
	db, ops, receiver := open(t)
	box := outboxtest.New(t, ops)
	for _, sold := range [][]events.TicketSold{{{Seat: "b"}, {Seat: "a"}}, {{Seat: "d"}, {Seat: "c"}}} {
		box.Committed(func() {
			check(outbox.InTx(t.Context(), db, func(tx *sql.Tx) error { return outbox.EmitAll(t.Context(), tx, sold) }))
		}).Are(sold[0], sold[1])
	}
	box.Drain(must(outbox.NewRelay(db, outbox.Destinations{Office: receiver}, outbox.RelayOptions{})))
	if applied := receiver.Stats().Applied; applied != 4 {
		t.Errorf("%d events were applied, want 4", applied)
	}
	outboxtest.DeliverTwice(t, receiver, outboxtest.Message(t, events.Source, events.TicketSold{Seat: "e"}))
}

func TestGaugesShowAConsumersParkedMessagesAndALostDatabase(t *testing.T) {
	db, ops, receiver := open(t)
	reader := metric.NewManualReader()
	defer must(outboxotel.Instrument(ops, outboxotel.Options{MeterProvider: metric.NewMeterProvider(metric.WithReader(reader))}))()
	wantGauges := func(want map[string]int64) {
		t.Helper()
		var collected metricdata.ResourceMetrics
		check(reader.Collect(t.Context(), &collected))
		got := make(map[string]int64)
		for _, m := range collected.ScopeMetrics[0].Metrics {
			gauge, _ := m.Data.(metricdata.Gauge[int64])
			for _, point := range gauge.DataPoints {
				words := []string{m.Name}
				for _, label := range point.Attributes.ToSlice() {
					words = append(words, label.Value.AsString())
				}
				if point.Value != 0 || m.Name == "outbox.status.up" || m.Name == "outbox.relays.alive" {
					got[strings.Join(words, " ")] = point.Value
				}
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("got %v\nwant %v", got, want)
		}
	}

	sink, stop := receiver.Consume(t.Context())
	for range 2 {
		check(sink.Send(t.Context(), outboxtest.Message(t, events.Source, events.TicketSold{Seat: "roof"})))
	}
	stop()
	wantGauges(map[string]int64{
		"outbox.status.up": 1, "outbox.relays.alive office": 0,
		"outbox.backlog ledger": 2, "outbox.parked ledger dead": 1, "outbox.parked ledger held": 1,
	})
	check(db.Close())
	wantGauges(map[string]int64{"outbox.status.up": 0})
}
