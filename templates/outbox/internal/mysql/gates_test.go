package mysql_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/outboxgen/outboxgen/internal/mysqltest"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// atGate stops a session's clock in the middle of a gate's turn.
func atGate(gate int) string {
	return fmt.Sprintf("timestamp=%.2f", 1_800_000_000+float64(gate)/10+0.05)
}

func TestAWriterHoldsItsGateAtEveryIsolationLevelUntilItEnds(t *testing.T) {
	log := mysql.NewLog(emptied(t, atGate(100)))
	wantOpen := func(when string, gates ...string) {
		t.Helper()
		writers, err := log.Writers(t.Context())
		if want := slices.Concat(gates, strings.Fields("97 98 99 100 101 102")); err != nil || !slices.Equal(writers.Open, want) {
			t.Errorf("%s: the open gates are %v, %v; want %v", when, writers.Open, err, want)
		}
	}
	for gate, level := range []string{"READ-UNCOMMITTED", "READ-COMMITTED", "REPEATABLE-READ", "SERIALIZABLE"} {
		tx, err := mysqltest.Connect(t, shared.dsn+"?"+atGate(gate)+isolation(t, level)).BeginTx(t.Context(), nil)
		testserver.Check(t, err)
		testserver.Check(t, mysql.NewAppender(tx).Append(t.Context(), []store.NewEvent{event("1", "k"), event("2", "k")}))
		wantOpen(level, strconv.Itoa(gate))
		testserver.Check(t, tx.Commit())
		wantOpen("after the commit")
	}
}

func TestALongBatchKeepsToAFewGates(t *testing.T) {
	for _, params := range []string{"", "interpolateParams=true"} {
		log := mysql.NewLog(emptied(t, atGate(100)))
		tx, err := mysqltest.Connect(t, shared.dsn+"?"+params).BeginTx(t.Context(), nil)
		testserver.Check(t, err)
		for gate := range 50 {
			_, err := tx.ExecContext(t.Context(), "SET "+atGate(gate))
			testserver.Check(t, err)
			testserver.Check(t, mysql.NewAppender(tx).Append(t.Context(), []store.NewEvent{event("1", "k")}))
		}
		writers, err := log.Writers(t.Context())
		if want := strings.Fields("0 1 2 3 4 5 6 7 8 97 98 99 100 101 102"); err != nil || !slices.Equal(writers.Open, want) {
			t.Errorf("with %q the open gates are %v, %v; want %v", params, writers.Open, err, want)
		}
		testserver.Check(t, tx.Rollback())
	}
}

func TestTheLookAtTheGatesLeavesThoseAroundThePresentOneAlone(t *testing.T) {
	for _, present := range []int{0, 1, 2, 3, 4, 125, 247, 248, 249} {
		look, err := emptied(t, atGate(present)).BeginTx(t.Context(), nil) // in a transaction its locks last
		testserver.Check(t, err)
		free, err := query.New(look).FreeGates(t.Context())
		if len(free) != 244 {
			t.Errorf("at gate %d: %d gates are free, %v; want 244", present, len(free), err)
		}
		for gate := present - 2; gate <= present+2; gate++ {
			if err := emit(t.Context(), mysqltest.Connect(t, shared.dsn+"?"+impatient+"&"+atGate(gate)), event("1", "k")); err != nil {
				t.Errorf("at gate %d, an Emit through gate %d: %v", present, gate, err)
			}
		}
		testserver.Check(t, look.Rollback())
	}
}

func TestEmitWithoutGatesFailsWithTheRemedy(t *testing.T) {
	db := emptied(t, setting("sql_mode", "")[1:])
	exec(t, db, "DELETE FROM outbox_gates")
	err := emit(t.Context(), db, event("1", "k"), event("2", "k"))
	if err == nil {
		t.Fatal("the events were written with no gate")
	}
	if writers, _ := mysql.NewLog(db).Writers(t.Context()); !errors.Is(writers.Fault, err) {
		t.Errorf("relays and doctor see the fault %v", writers.Fault)
	}
	exec(t, db, err.Error()[strings.LastIndex(err.Error(), ": ")+2:])
	testserver.Check(t, mysql.Migrate(t.Context(), db))
	testserver.Check(t, emit(t.Context(), db, event("3", "k")))
	if rows := readAll(t, db); len(rows) != 1 {
		t.Errorf("the log has %d events, want only the last", len(rows))
	}
}

func TestAServerThatMayShareItsWritesIsAFault(t *testing.T) {
	writers, err := mysql.NewLog(emptied(t, "auto_increment_increment=3")).Writers(t.Context())
	if err != nil || writers.Fault == nil || !strings.Contains(writers.Fault.Error(), "add auto_increment_increment=1") {
		t.Errorf("got the fault %v and the error %v", writers.Fault, err)
	}
}
