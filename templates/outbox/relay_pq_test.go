package outbox

import (
	"context"
	"database/sql"
	"log/slog"
	"testing"

	_ "github.com/lib/pq"

	"github.com/outboxgen/outboxgen/internal/faultproxy"
	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/postgres"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

func TestARelayOnLibPqOutlastsANetworkThatGoesSilent(t *testing.T) {
	t.Parallel()
	direct := pgtest.NewDSN(t)
	pool := pgtest.Connect(t, direct)
	testserver.Check(t, postgres.Migrate(t.Context(), pool))
	proxy, dsn := faultproxy.ForURL(t, direct)
	db, err := sql.Open("postgres", dsn)
	testserver.Check(t, err)
	defer db.Close()
	defer proxy.Cut() // which ends the statements that were left waiting

	sent := make(chan string, 10)
	sink := SinkFunc(func(_ context.Context, m Message) error {
		sent <- m.ID
		return nil
	})
	log := postgres.Prompt(postgres.NewLog(postgres.Adapt(db)))
	relay, err := newRelay(log, "test", []destination{{name: "erp", sink: sink}}, RelayOptions{Logger: slog.New(slog.DiscardHandler)})
	testserver.Check(t, err)
	ctx, stop := context.WithTimeout(t.Context(), testserver.Patience)
	stopped := make(chan error)
	go func() { stopped <- relay.Run(ctx) }()
	deliver := func(id string) {
		event := store.NewEvent{Event: store.Event{ID: id, Type: "t", Payload: []byte("{}")}, Routes: []string{"erp"}}
		testserver.Check(t, postgres.NewAppender(pool).Append(ctx, []store.NewEvent{event}))
		for got := ""; got != id; {
			select {
			case got = <-sent:
			case <-ctx.Done():
				t.Fatalf("%s was never sent", id)
			}
		}
	}

	deliver("before")
	proxy.Swallow()
	testserver.Eventually(t, "a statement is lost", func() bool { return proxy.Swallowed() > 0 })
	proxy.Restore() // the old connections stay silent
	deliver("after")
	stop()
	testserver.Check(t, <-stopped)
}
