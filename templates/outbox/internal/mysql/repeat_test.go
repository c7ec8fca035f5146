package mysql_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

func TestManyHolesAreReadAndOnlyTheChangedOnesAreWrittenAgain(t *testing.T) {
	const holes = 3000
	ctx, db := t.Context(), emptied(t, "auto_increment_increment=2")
	db.SetMaxOpenConns(1) // so that the session's counters cover every statement
	testserver.Check(t, emit(ctx, db, slices.Repeat([]store.NewEvent{event("e", "k", "erp")}, holes+1)...))
	log, lease := mysql.NewLog(db), store.Lease{Destination: "erp", Relay: "r", Duration: time.Hour}
	request := store.ReadRequest{Destination: "erp", Lanes: store.AllLanes, Todo: store.Everything(), Limit: store.Limit{Rows: 2 * holes, Bytes: 1 << 30}}
	_, err := log.Acquire(ctx, lease, store.AllLanes)
	testserver.Check(t, err)
	pass := func() (rows []store.Row, written int) {
		page, err := log.Read(ctx, request)
		testserver.Check(t, err)
		request.Todo = request.Todo.Minus(page.Seen())
		var before, after int
		const count = "SHOW SESSION STATUS LIKE 'Handler_write'"
		testserver.Check(t, db.QueryRowContext(ctx, count).Scan(new(string), &before))
		testserver.Check(t, log.Checkpoint(ctx, lease, store.Progress{Cursors: []store.Cursor{{Lanes: store.AllLanes, Todo: request.Todo}}}))
		testserver.Check(t, db.QueryRowContext(ctx, count).Scan(new(string), &after))
		lease.Version++
		return page.Rows, after - before
	}
	if _, written := pass(); len(request.Todo) != holes+1 || written < holes {
		t.Fatalf("the set has %d ranges, and %d rows were written; want %d holes", len(request.Todo), written, holes)
	}

	exec(t, db, "UPDATE outbox_events SET position = position + 1 WHERE position IN (3, 5001)") // as late commits would
	rows, written := pass()
	if len(rows) != 2 || rows[0].Position != 4 || rows[1].Position != 5002 || written > holes/2 {
		t.Errorf("read %+v and wrote %d rows; want the two late events, and few writes", rows, written)
	}
	if cursors, err := log.Acquire(ctx, lease, 1); err != nil || !cursors[0].Todo.Equal(request.Todo) {
		t.Errorf("the set came back changed, with the error %v", err)
	}
}

func TestWorkThatSpansSeveralStatementsIsAllDone(t *testing.T) {
	const n = 300
	ctx, db := t.Context(), emptied(t, "auto_increment_increment=2")
	events := make([]store.NewEvent, 2*n)
	for i := range events {
		events[i] = event(fmt.Sprint(i), fmt.Sprint(i), "erp")
	}
	testserver.Check(t, emit(ctx, db, events...))
	log, all := mysql.NewLog(db), store.Limit{Rows: 2 * n, Bytes: 1 << 20}
	var (
		failing, reviving store.Progress
		left              []int64
	)
	for i, row := range readAll(t, db) {
		if i%2 == 1 {
			left = append(left, row.Position)
			continue
		}
		ref := store.Ref{KeyHash: row.KeyHash, Seq: row.Position}
		failing.Park = append(failing.Park, store.Park{Ref: ref, Position: row.Position, ID: row.ID})
		failing.Fail = append(failing.Fail, store.Failure{Ref: ref, History: store.History{Tries: 1}, Dead: true})
		reviving.Revive = append(reviving.Revive, store.Revival{Ref: ref, NewSeq: 1<<60 + ref.Seq})
	}
	todo := store.SetOf(left)
	page, err := log.Read(ctx, store.ReadRequest{Destination: "erp", Lanes: store.AllLanes, Todo: todo, Limit: store.Limit{Rows: n - 1, Bytes: n * 10}})
	if err != nil || len(page.Rows) < 256 || !page.Cut {
		t.Fatalf("read %d rows, %v; want a page that is cut past the first statement", len(page.Rows), err)
	}
	for i, row := range page.Rows {
		if row.Position != left[i] || string(row.Payload) != "{}" {
			t.Fatalf("row %d is %+v, want position %d", i, row, left[i])
		}
	}

	lease := store.Lease{Destination: "erp", Relay: "r", Duration: time.Hour}
	_, err = log.Acquire(ctx, lease, store.AllLanes)
	testserver.Check(t, err)
	for _, progress := range []store.Progress{failing, reviving} {
		progress.Cursors = []store.Cursor{{Lanes: store.AllLanes, Todo: todo}}
		testserver.Check(t, log.Checkpoint(ctx, lease, progress))
		lease.Version++
	}
	if cursors, err := log.Acquire(ctx, lease, 1); err != nil || !cursors[0].Todo.Equal(todo) {
		t.Errorf("the set came back as %v, %v", cursors, err)
	}
	due, err := log.Due(ctx, store.DueRequest{Destination: "erp", Lanes: store.AllLanes, Run: 5, Limit: all})
	if err != nil || len(due.Rows) != n || due.Rows[0].Seq != 1<<60+1 {
		t.Fatalf("%d rows are due, %v; want %d, with their new seqs", len(due.Rows), err, n)
	}

	admin := mysql.NewAdmin(db, log)
	rows, err := admin.SearchParked(ctx, store.Search{Destination: "erp", Limit: all}, []store.State{store.StatePending}, store.Ref{})
	testserver.Check(t, err)
	if written, err := admin.Request(ctx, store.Act{Action: store.Discard, Destination: "erp"}, rows); written != n {
		t.Errorf("wrote %d requests, %v; want %d", written, err, n)
	}
}
