// Package e2e_test tests generated/outbox as its users see it, on real servers.
package e2e_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/generated/outbox"
	"github.com/outboxgen/outboxgen/generated/outbox/webhook"
	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

const webhookSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

var (
	must       = testserver.Check
	eventually = testserver.Eventually
	quiet      = slog.New(slog.DiscardHandler)
)

func TestMain(m *testing.M) {
	role := os.Getenv(roleEnv)
	if role == "" {
		pgtest.Main(m)
	}
	if err := play(context.Background(), role); err != nil {
		log.Fatalf("%s: %v", role, err)
	}
}

// migrated returns a pool on dsn, with the outbox's tables in place.
func migrated(t *testing.T, dsn string) *pgxpool.Pool {
	t.Helper()
	pool := pgtest.Connect(t, dsn)
	must(t, outbox.Migrate(t.Context(), pool))
	return pool
}

func execSQL(t *testing.T, pool *pgxpool.Pool, sql string, args ...any) {
	t.Helper()
	_, err := pool.Exec(t.Context(), sql, args...)
	must(t, err)
}

// column returns the rows of a query that has one column.
func column[T any](t *testing.T, pool *pgxpool.Pool, sql string, args ...any) []T {
	t.Helper()
	rows, _ := pool.Query(t.Context(), sql, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[T])
	must(t, err)
	return values
}

// inEveryQueryMode runs a test on a new database in each of pgx's query modes, and behind PgBouncer.
func inEveryQueryMode(t *testing.T, test func(t *testing.T, dsn string)) {
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		t.Run(mode, func(t *testing.T) { test(t, pgtest.NewDSN(t)+"&default_query_exec_mode="+mode) })
	}
	t.Run("PgBouncer", func(t *testing.T) {
		test(t, pgtest.ViaPgBouncer(t, pgtest.NewDSN(t))+"&default_query_exec_mode=exec")
	})
}

// overWebhook returns a sink whose messages reach inbound as signed HTTP requests.
func overWebhook(t *testing.T, inbound outbox.Sink) outbox.Sink {
	t.Helper()
	handler, err := webhook.NewHandler(inbound, webhook.HandlerConfig{Secrets: []string{webhookSecret}, Logger: quiet})
	must(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	sink, err := webhook.NewSink(webhook.SinkConfig{URL: server.URL, Secrets: []string{webhookSecret}})
	must(t, err)
	t.Cleanup(sink.CloseIdleConnections)
	return sink
}

// relayTo runs a relay that serves erp alone, until the test ends.
func relayTo(t *testing.T, pool *pgxpool.Pool, erp outbox.Sink) {
	t.Helper()
	relay, err := outbox.NewRelay(pool, outbox.Destinations{Erp: erp, Crm: outbox.Elsewhere}, outbox.RelayOptions{Logger: quiet})
	must(t, err)
	stopped := make(chan error)
	go func() { stopped <- relay.Run(t.Context()) }()
	t.Cleanup(func() { must(t, <-stopped) })
}

// await returns the next value from a channel.
func await[T any](t *testing.T, values <-chan T) T {
	t.Helper()
	select {
	case value := <-values:
		return value
	case <-time.After(testserver.Patience):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

// What a relay makes of the result of a send.
const (
	accepted    = "accepted"
	permanent   = "permanent"
	unavailable = "unavailable"
	postponed   = "postponed"
	retried     = "retried"
)

func wantVerdict(t *testing.T, err error, want string, causes ...string) {
	t.Helper()
	got := retried
	switch _, later := outbox.RetryDelay(err); {
	case err == nil:
		got = accepted
	case outbox.IsPermanent(err):
		got = permanent
	case outbox.IsUnavailable(err):
		got = unavailable
	case later:
		got = postponed
	}
	if got != want {
		t.Fatalf("got %s (%v), want %s", got, err, want)
	}
	for _, cause := range causes {
		if !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("the error %q does not mention %q", err, cause)
		}
	}
}
