package memstore_test

import (
	"context"
	"testing"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/memstore"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/storetest"
)

func TestLogConforms(t *testing.T) {
	harness := storetest.Harness{
		Holes: true, NamesWriters: true, ConcurrentWriters: true, TwoPhase: true,
		Open: func(*testing.T) storetest.Database {
			db := memstore.New()
			return storetest.Database{
				Log:   memstore.Link{Log: db, Carry: direct},
				Admin: db,
				Begin: func() storetest.Tx { return db.Begin() },
				Age:   db.Age,
			}
		},
	}
	storetest.RunLog(t, harness)
	storetest.RunAdmin(t, harness)
}

func direct(_ context.Context, call func() error) error { return call() }

func TestInboxConforms(t *testing.T) {
	storetest.RunInbox(t, func(*testing.T) store.Inbox[*memstore.InboxTx] { return memstore.NewInbox() })
}
