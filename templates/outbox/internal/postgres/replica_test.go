package postgres_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/postgres"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// A pool may reach the primary for the list of writers, and a replica that lags for the page.
func TestAReplicaCannotSayThatAHoleIsEmpty(t *testing.T) {
	primary := pgtest.NewServer(t, pgtest.Options{})
	testserver.Check(t, postgres.Migrate(t.Context(), pgtest.Connect(t, primary.DatabaseDSN("postgres"))))
	dsn := primary.NewReplica(t).DatabaseDSN("postgres")
	pq, err := sql.Open("postgres", dsn)
	testserver.Check(t, err)
	defer pq.Close()

	for driver, db := range map[string]postgres.BatchDB{"pgx": pgtest.Connect(t, dsn), "lib/pq": postgres.Adapt(pq)} {
		_, err := postgres.NewLog(db).Read(t.Context(), store.ReadRequest{
			Destination: "erp", Lanes: store.AllLanes, Todo: store.Everything(), Decided: 2, Limit: store.Limit{Rows: 10, Bytes: 1 << 20},
		})
		if err == nil || !strings.Contains(err.Error(), "connect the relay to the primary") {
			t.Errorf("%s: a read that would drop a hole has the error %v", driver, err)
		}
	}
}
