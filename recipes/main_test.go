package recipes_test

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"os"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"
	_ "github.com/uptrace/bun/driver/pgdriver"

	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/recipes/outbox"
	"github.com/outboxgen/outboxgen/recipes/outbox/events"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	must       = testserver.Check
	eventually = testserver.Eventually
	quiet      = slog.New(slog.DiscardHandler)
)

// A shop is a migrated database.
type shop struct {
	*sql.DB
	driver string
}

func onEachDriver(t *testing.T, test func(*testing.T, shop)) {
	for _, driver := range []string{"pgx", "postgres", "pg"} {
		t.Run(driver, func(t *testing.T) { test(t, openShop(t, driver)) })
	}
}

func openShop(t *testing.T, driver string) shop {
	db, err := sql.Open(driver, pgtest.NewDSN(t))
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	must(t, outbox.Migrate(t.Context(), db))
	schema, err := os.ReadFile("schema.sql")
	must(t, err)
	s := shop{db, driver}
	s.exec(t, string(schema))
	return s
}

func (s shop) exec(t *testing.T, statements string) {
	t.Helper()
	_, err := s.ExecContext(t.Context(), statements)
	must(t, err)
}

func (s shop) text(t *testing.T, query string) (text string) {
	t.Helper()
	must(t, s.QueryRowContext(t.Context(), query).Scan(&text))
	return text
}

func (s shop) invoices(t *testing.T) string {
	return s.text(t, "SELECT coalesce(string_agg(customer, ' ' ORDER BY order_id, customer), '') FROM invoices")
}

func (s shop) wantInvoices(t *testing.T, want string) {
	t.Helper()
	if got := s.invoices(t); got != want {
		t.Errorf("the invoices are for %q, want %q", got, want)
	}
}

type handlerFunc func(context.Context, *sql.Tx, events.OrderCreated, outbox.Meta) error

func (f handlerFunc) OrderCreated(ctx context.Context, tx *sql.Tx, e events.OrderCreated, m outbox.Meta) error {
	return f(ctx, tx, e, m)
}

func (s shop) billing(t *testing.T, h outbox.BillingHandler) *outbox.Receiver {
	receiver, err := outbox.NewBillingReceiver(s.DB, h, outbox.ReceiverOptions{Logger: quiet})
	must(t, err)
	return receiver
}

// order is an event whose id, key and customer are all name.
func order(n int, name string) outbox.Message {
	return outbox.Message{
		Source: events.Source, Type: events.TypeOrderCreated, ID: name, Key: name,
		Data: fmt.Appendf(nil, `{"order_id":%d,"customer":%q}`, n, name),
	}
}
