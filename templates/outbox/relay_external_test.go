package outbox

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/memstore"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/wake"
)

func TestARelayPrunesThoughEveryDestinationIsExternal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := memstore.New()
		tx := db.Begin()
		_ = tx.Append(t.Context(), []store.NewEvent{{Event: store.Event{ID: "A"}, External: "bus"}, {Event: store.Event{ID: "B"}, External: "bus"}})
		_ = tx.Commit(t.Context())
		relay, err := newRelay(db, "test", []destination{retentionOnly}, RelayOptions{Retention: time.Minute, Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatal(err)
		}
		relay.commits = new(wake.Signal) // a channel made in the bubble must not outlive it
		go func() { _ = relay.Run(t.Context()) }()
		time.Sleep(2 * time.Minute)
		page, _ := db.Read(t.Context(), store.ReadRequest{Todo: store.Everything(), Limit: store.Limit{Rows: 10, Bytes: 1000}})
		if len(page.Rows) != 1 || page.Rows[0].ID != "B" {
			t.Errorf("the log has %v, want only the witness B", page.Rows)
		}
	})
}
