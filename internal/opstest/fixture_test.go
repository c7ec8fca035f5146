package opstest

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/generated/outbox"
	"github.com/outboxgen/outboxgen/generated/outbox/admin"
	"github.com/outboxgen/outboxgen/generated/outbox/events"
	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

const publication = "CREATE PUBLICATION outbox_events_cdc FOR TABLE outbox_events WITH (publish = 'insert')"

var errNoCustomer = outbox.Permanent(errors.New("no such customer"))

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them can run at once than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	pgtest.Main(m)
}

// A shop is a service, its two destinations, and its operator.
type shop struct {
	*testing.T
	dsn      string
	pool     *pgxpool.Pool
	ops      *outbox.Admin
	erp, crm *destination
}

func newShop(t *testing.T) *shop {
	t.Parallel()
	s := connect(t, pgtest.NewDSN(t))
	s.run("migrate", 0, "up to date")
	s.exec(publication)
	return s
}

func connect(t *testing.T, dsn string) *shop {
	s := &shop{T: t, dsn: dsn, pool: pgtest.Connect(t, dsn), erp: new(destination), crm: new(destination)}
	var err error
	s.ops, err = outbox.NewAdmin(s.pool)
	s.check(err)
	return s
}

func (s *shop) check(err error) {
	s.Helper()
	testserver.Check(s, err)
}

func (s *shop) await(what string, reached func() bool) {
	s.Helper()
	testserver.Eventually(s, what, reached)
}

func equal[T comparable](s *shop, what string, got, want T) {
	s.Helper()
	if got != want {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func keyOf(label string) string {
	key, _, _ := strings.Cut(label, "/")
	return key
}

func orderID(label string) uuid.UUID { return uuid.NewSHA1(uuid.Nil, []byte(keyOf(label))) }

func created(label string) events.OrderCreated {
	return events.OrderCreated{OrderID: orderID(label), CustomerID: label, Currency: "EUR"}
}

func (s *shop) inTx(work func(pgx.Tx) error) {
	s.Helper()
	s.check(outbox.InTx(s.Context(), s.pool, work))
}

// emit commits events that go to erp.
func (s *shop) emit(labels string, opts ...outbox.EmitOption) {
	s.Helper()
	for label := range strings.FieldsSeq(labels) {
		s.inTx(func(tx pgx.Tx) error {
			return outbox.EmitOrderCreated(s.Context(), tx, created(label), append(opts, outbox.WithID(label))...)
		})
	}
}

// ship commits an event that goes to erp and crm.
func (s *shop) ship(label string) {
	s.Helper()
	s.inTx(func(tx pgx.Tx) error {
		return outbox.EmitOrderShipped(s.Context(), tx, events.OrderShipped{OrderID: orderID(label), TrackingNumber: label}, outbox.WithID(label))
	})
}

func (s *shop) exec(sql string, args ...any) {
	s.Helper()
	_, err := s.pool.Exec(s.Context(), sql, args...)
	s.check(err)
}

func value[T any](s *shop, sql string) (v T) {
	s.Helper()
	s.check(s.pool.QueryRow(s.Context(), sql).Scan(&v))
	return v
}

// awaitPending waits until the view shows exactly these events for erp, each as id:state.
func (s *shop) awaitPending(want string) {
	s.Helper()
	s.await("the pending events to be "+want, func() bool {
		return want == value[string](s, `SELECT coalesce(string_agg(id || ':' || state, ' ' ORDER BY id COLLATE "C", created_at), '')
			FROM outbox_pending WHERE destination = 'erp'`)
	})
}

// relay runs one until stop is called, and returns once it owns lanes of both destinations.
func (s *shop) relay(opts outbox.RelayOptions) (relay *outbox.Relay, stop func()) {
	s.Helper()
	opts.Name, opts.Lease, opts.PollInterval, opts.Logger = "web-1", 3*time.Second, 20*time.Millisecond, slog.New(slog.DiscardHandler)
	relay, err := outbox.NewRelay(s.pool, outbox.Destinations{Erp: s.erp, Crm: s.crm}, opts)
	s.check(err)
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := relay.Run(ctx); err != nil {
			s.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	s.Cleanup(stop)
	s.await("the relay", func() bool { return value[int](s, "SELECT count(owner) FROM outbox_cursors") == 32 })
	return relay, stop
}

func (s *shop) runTo(line string, stdout, stderr io.Writer) (code int) {
	return admin.Run(s.Context(), s.ops, strings.Fields(line), stdout, stderr)
}

// run runs a command, and checks its exit code and that its output has each of wants.
func (s *shop) run(line string, wantCode int, wants ...string) string {
	s.Helper()
	var both strings.Builder
	code := s.runTo(line, &both, &both)
	output := both.String()
	if code != wantCode || slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(output, want) }) {
		s.Fatalf("%s: exit code %d, and output:\n%s\nwant %d and %q", line, code, output, wantCode, wants)
	}
	return output
}

func asJSON[T any](s *shop, line string) (result T) {
	s.Helper()
	var stdout, stderr strings.Builder
	if s.runTo(line+" --json", &stdout, &stderr) == 2 {
		s.Fatalf("%s: %s", line, &stderr)
	}
	s.check(json.Unmarshal([]byte(stdout.String()), &result))
	return result
}

func (s *shop) erpStatus() outbox.RouteStatus {
	s.Helper()
	return asJSON[outbox.Status](s, "status").Destinations[1]
}

// finds checks the events that find shows, each as id:state for each of its destinations.
func (s *shop) finds(flags, want string) {
	s.Helper()
	var got []string
	for _, e := range asJSON[outbox.Found](s, "find "+flags).Events {
		parts := []string{e.ID}
		for _, d := range e.Deliveries {
			parts = append(parts, string(d.State))
		}
		got = append(got, strings.Join(parts, ":"))
	}
	equal(s, "find "+flags, strings.Join(got, " "), want)
}

// A destination remembers what it has accepted.
type destination struct {
	mu       sync.Mutex
	answer   func(outbox.Message) error // nil accepts everything
	accepted []outbox.Message
}

func (d *destination) Send(_ context.Context, m outbox.Message) error {
	d.mu.Lock()
	answer := d.answer
	d.mu.Unlock()
	if answer != nil {
		if err := answer(m); err != nil {
			return err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.accepted = append(d.accepted, m)
	return nil
}

func (d *destination) answers(answer func(outbox.Message) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.answer = answer
}

func (d *destination) refuses(labels string, err error) {
	d.answers(func(m outbox.Message) error {
		if slices.Contains(strings.Fields(labels), m.ID) {
			return err
		}
		return nil
	})
}

func (d *destination) messages() []outbox.Message {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.accepted)
}

// firsts lists first deliveries key by key. A loaded machine may cost a relay its lease, and so bring repeats.
func (d *destination) firsts() string {
	var ids []string
	seen := make(map[string]bool)
	for _, m := range d.messages() {
		if !seen[m.ID] {
			ids, seen[m.ID] = append(ids, m.ID), true
		}
	}
	slices.SortStableFunc(ids, func(a, b string) int { return strings.Compare(keyOf(a), keyOf(b)) })
	return strings.Join(ids, " ")
}

// drainsTo waits until erp has nothing pending, and checks what it got.
func (s *shop) drainsTo(want string) {
	s.Helper()
	s.awaitPending("")
	equal(s, "delivered", s.erp.firsts(), want)
}
