package mysql_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/outboxgen/outboxgen/internal/mysqltest"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

func TestMigrateIsSafeToRaceAndFinishesWhatWasCutShort(t *testing.T) {
	db := mysqltest.Connect(t, server.Get(t).NewDSN(t)+"?"+setting("sql_mode", "ANSI,NO_BACKSLASH_ESCAPES")[1:])
	for round := range 2 {
		if err := mysql.NewSchema(db).CheckSchema(t.Context()); !errors.Is(err, store.ErrNotMigrated) {
			t.Fatalf("round %d: got %v, want ErrNotMigrated", round, err)
		}
		var racers sync.WaitGroup
		for range 4 {
			racers.Go(func() {
				if err := mysql.Migrate(t.Context(), db); err != nil {
					t.Error(err)
				}
			})
		}
		racers.Wait()
		testserver.Check(t, mysql.NewSchema(db).CheckSchema(t.Context()))
		testserver.Check(t, emit(t.Context(), db, event("1", "k")))
		if rows := readAll(t, db); len(rows) != round+1 {
			t.Fatalf("round %d: the log has %d events", round, len(rows))
		}
		exec(t, db, "DELETE FROM outbox_pauses")
		exec(t, db, "DROP TABLE outbox_pauses")
		exec(t, db, "DELETE FROM outbox_migrations")
	}
}

func TestEmitBeforeMigrateSaysToMigrate(t *testing.T) {
	db := mysqltest.Connect(t, server.Get(t).NewDSN(t))
	if err := emit(t.Context(), db, event("1", "k")); !errors.Is(err, store.ErrNotMigrated) {
		t.Errorf("got %v, want ErrNotMigrated", err)
	}
}

func TestSessionsThatWouldChangeDataAreRefusedWithTheRemedy(t *testing.T) {
	remedies := map[string]string{
		"character_set_connection=latin1": "use charset=utf8mb4",
		"autocommit=0":                    "add autocommit=1",
		"completion_type=CHAIN":           "add completion_type=0",
		"sql_select_limit=100":            "add sql_select_limit=",
	}
	if server.Get(t).IsMariaDB() {
		remedies["sql_mode=EMPTY_STRING_IS_NULL"] = "a sql_mode without it"
		remedies["sql_mode=ORACLE"] = "a sql_mode without it"
	}
	for params, remedy := range remedies {
		if err := mysql.NewLog(emptied(t, params)).CheckSchema(t.Context()); !errors.Is(err, store.ErrSettings) || !strings.Contains(err.Error(), remedy) {
			t.Errorf("with %s: got %v, want %q", params, err, remedy)
		}
	}
}

func TestTheGrantsThatAreMissingAreEnough(t *testing.T) {
	root := emptied(t, "")
	_, name, _ := strings.Cut(shared.dsn, "/")
	exec(t, root, "CREATE USER app@'127.0.0.1'")
	defer exec(t, root, "DROP USER app@'127.0.0.1'")
	exec(t, root, "GRANT SELECT ON `test\\_%`.* TO app@'127.0.0.1'")
	grants, err := mysql.NewSchema(root).MissingGrants(t.Context(), "app@127.0.0.1")
	testserver.Check(t, err)
	if want := "GRANT INSERT, UPDATE, DELETE ON `" + name + "`.outbox_events TO `app`@`127.0.0.1`"; len(grants) == 0 || grants[0] != want {
		t.Fatalf("got %q, want first %q", grants, want)
	}
	for _, grant := range grants {
		exec(t, root, grant)
	}

	app := mysqltest.Connect(t, strings.Replace(shared.dsn, "root", "app", 1))
	if grants, err := mysql.NewSchema(app).MissingGrants(t.Context(), ""); len(grants) > 0 || err != nil {
		t.Errorf("still missing: %q, %v", grants, err)
	}
	testserver.Check(t, mysql.Migrate(t.Context(), app))
	testserver.Check(t, mysql.NewLog(app).Claim(t.Context(), "shop"))
	testserver.Check(t, emit(t.Context(), app, event("1", "k", "erp"), event("2", "k", "erp")))
	testserver.Check(t, follow(t.Context(), mysql.NewLog(app), "erp", 2, func(store.Row) error { return nil }))
}

func TestThePendingViewHasWhatEachDestinationHasYetToAccept(t *testing.T) {
	db := emptied(t, "")
	testserver.Check(t, emit(t.Context(), db, event("sent", "k", "erp"), event("parked", "k", "erp"), event("unread", "k", "erp", "bus")))
	log, rows := mysql.NewLog(db), readAll(t, db)
	lease := store.Lease{Destination: "erp", Relay: "r", Duration: time.Hour}
	_, err := log.Acquire(t.Context(), lease, store.AllLanes)
	testserver.Check(t, err)
	testserver.Check(t, log.Checkpoint(t.Context(), lease, store.Progress{
		Cursors: []store.Cursor{{Lanes: store.AllLanes, Todo: store.Set{{From: 3, To: store.End}}}},
		Park:    []store.Park{{Ref: store.Ref{KeyHash: rows[1].KeyHash, Seq: 1}, Position: 2, ID: "parked"}},
	}))
	testserver.Check(t, emit(t.Context(), db, event("new", "k", "bus", "erp"), event("nowhere", "k")))

	var got string
	testserver.Check(t, db.QueryRowContext(t.Context(), `SELECT GROUP_CONCAT(destination, ':', id ORDER BY destination, id) FROM outbox_pending
		WHERE state = 'pending' AND created_at BETWEEN UTC_TIMESTAMP(6) - INTERVAL 10 MINUTE AND UTC_TIMESTAMP(6)`).Scan(&got))
	if want := "bus:new,bus:unread,erp:new,erp:parked,erp:unread"; got != want {
		t.Errorf("the view has %s, want %s", got, want)
	}
}
