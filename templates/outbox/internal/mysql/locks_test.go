package mysql_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/outboxgen/outboxgen/internal/mysqltest"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqltx"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// impatient fails at any wait for a lock on MariaDB, and after a second on MySQL.
const impatient = "innodb_lock_wait_timeout=0"

func event(id, key string, routes ...string) store.NewEvent {
	return store.NewEvent{Routes: routes, Event: store.Event{ID: id, Type: "t", Key: key, KeyHash: store.HashKey("", key, id), Payload: []byte(`{}`)}}
}

func emit(ctx context.Context, db *sql.DB, events ...store.NewEvent) error {
	return sqltx.InTx(ctx, db, func(tx *sql.Tx) error { return mysql.NewAppender(tx).Append(ctx, events) })
}

func readAll(t *testing.T, db *sql.DB) []store.Row {
	t.Helper()
	page, err := mysql.NewLog(db).Read(t.Context(), store.ReadRequest{
		Destination: "erp", Lanes: store.AllLanes, Todo: store.Everything(), Limit: store.Limit{Rows: 1000, Bytes: 1 << 20},
	})
	testserver.Check(t, err)
	return page.Rows
}

// follow reads, checkpoints and prunes as a relay does, until it has seen so many events.
func follow(ctx context.Context, log store.Log, destination string, events int, see func(store.Row) error) error {
	lease := store.Lease{Destination: destination, Relay: "r", Duration: time.Hour, Lanes: store.AllLanes}
	_, err := log.Acquire(ctx, lease, store.AllLanes)
	for cursor := (store.Cursor{Lanes: store.AllLanes, Todo: store.Everything()}); err == nil && events > 0; lease.Version++ {
		page, readErr := log.Read(ctx, store.ReadRequest{
			Destination: destination, Lanes: store.AllLanes, Todo: cursor.Todo, Limit: store.Limit{Rows: 100, Bytes: 1 << 20},
		})
		for _, row := range page.Rows {
			err, events = errors.Join(err, see(row)), events-1
			if row.Position > cursor.Witness.Position {
				cursor.Witness = store.Witness{Position: row.Position, ID: row.ID}
			}
		}
		cursor.Todo = cursor.Todo.Minus(page.Seen())
		err = errors.Join(err, readErr, log.Checkpoint(ctx, lease, store.Progress{Cursors: []store.Cursor{cursor}}))
		_, pruneErr := log.Prune(ctx, 0, 0)
		_, listErr := log.Writers(ctx)
		err = errors.Join(err, pruneErr, listErr)
	}
	return err
}

func TestNoEmitWaitsBesideRelaysAndPruning(t *testing.T) {
	const writers, each = 16, 60
	params := "clientFoundRows=true" + isolation(t, "REPEATABLE-READ")
	db := emptied(t, params)
	app := mysqltest.Connect(t, shared.dsn+"?"+params+"&"+impatient)
	ctx, cancel := context.WithTimeout(t.Context(), testserver.Patience)
	defer cancel()
	var running sync.WaitGroup
	run := func(work func() error) {
		running.Go(func() {
			if err := work(); err != nil {
				t.Error(err)
				cancel()
			}
		})
	}
	destinations := []string{"erp", "bus", "crm"}
	for writer := range writers {
		key := string("aAbBcCdDeEfFgGhH"[writer])
		run(func() (err error) {
			for n := 0; n < each && err == nil; n += 2 {
				err = emit(ctx, app, event(fmt.Sprint(key, n), key, destinations...), event(fmt.Sprint(key, n+1), key, destinations...))
			}
			return err
		})
	}
	for _, destination := range destinations {
		next := make(map[string]int)
		run(func() error {
			return follow(ctx, mysql.NewLog(db), destination, writers*each, func(row store.Row) error {
				want := fmt.Sprint(row.Key, next[row.Key])
				if next[row.Key]++; row.ID != want {
					return fmt.Errorf("%s got %s, want %s", destination, row.ID, want)
				}
				return nil
			})
		})
	}
	running.Wait()
	_, err := mysql.NewLog(db).Prune(t.Context(), 0, 0)
	testserver.Check(t, err)
	if left := len(readAll(t, db)); left != 1 {
		t.Errorf("%d events are left, want only the witness", left)
	}
}

func TestNothingWaitsForAnOpenTransaction(t *testing.T) {
	ctx, db := t.Context(), emptied(t, "innodb_lock_wait_timeout=1")
	for _, run := range []int{40, 1, 2, 1} {
		open, err := db.BeginTx(ctx, nil)
		testserver.Check(t, err)
		defer open.Rollback()
		for range run {
			testserver.Check(t, emit(ctx, db, event("committed", "k", "erp")))
		}
		testserver.Check(t, mysql.NewAppender(open).Append(ctx, []store.NewEvent{event("open", "k", "erp")}))
	}
	log := mysql.NewLog(db)
	testserver.Check(t, follow(ctx, log, "erp", 44, func(store.Row) error { return nil }))
	if changed, err := mysql.NewAdmin(db, log).Unroute(ctx, "erp", store.Everything()[0]); changed != 4 {
		t.Errorf("%d events lost their route, %v; want the 4 that are committed and past the first hole", changed, err)
	}
}

func TestAFrozenRelayLosesItsLocksAndOthersKeepTheirTimeouts(t *testing.T) {
	db := emptied(t, "wait_timeout=12345")
	locked, thaw, thawed := make(chan error), make(chan struct{}), make(chan error)
	go func() {
		thawed <- mysql.FreezeInPrune(t.Context(), db, func(err error) {
			locked <- err
			<-thaw
		})
	}()
	testserver.Check(t, <-locked)
	exec(t, db, "UPDATE outbox_marks SET mark = 1")
	close(thaw)
	if <-thawed == nil {
		t.Error("the frozen transaction committed")
	}
	for range db.Stats().OpenConnections {
		conn, err := db.Conn(t.Context())
		testserver.Check(t, err)
		defer conn.Close()
		var timeout int
		testserver.Check(t, conn.QueryRowContext(t.Context(), "SELECT @@wait_timeout").Scan(&timeout))
		if timeout != 12345 {
			t.Errorf("a connection went back to the pool with a wait_timeout of %d", timeout)
		}
	}
}
