package mysql_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"
	"testing"

	mysqldriver "github.com/go-sql-driver/mysql"

	"github.com/outboxgen/outboxgen/internal/mysqltest"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// A movingAddress leads to each of its DSNs once, and then stays with the last.
type movingAddress struct {
	mysqldriver.MySQLDriver
	dsns []string
}

func (a *movingAddress) Driver() driver.Driver { return a.MySQLDriver }

func (a *movingAddress) Connect(context.Context) (driver.Conn, error) {
	dsn := a.dsns[0]
	if len(a.dsns) > 1 {
		a.dsns = a.dsns[1:]
	}
	return a.Open(dsn)
}

// logAcross returns a log whose pool makes a new connection for each use.
func logAcross(t *testing.T, dsns ...string) mysql.Log {
	db := sql.OpenDB(&movingAddress{dsns: dsns})
	db.SetMaxIdleConns(0)
	t.Cleanup(func() { _ = db.Close() })
	return mysql.NewLog(db)
}

// After a switchover a pool has connections to the new primary, and to the old one that now follows it.
func TestAReplicaInThePoolHasNoPartInAProof(t *testing.T) {
	primary, replica := emptied(t, atGate(7)), mysqltest.NewServer(t, mysqltest.Options{}).NewDSN(t)
	follower := mysqltest.Connect(t, replica)
	testserver.Check(t, mysql.Migrate(t.Context(), follower))
	exec(t, follower, "ALTER TABLE outbox_events AUTO_INCREMENT = 2")
	testserver.Check(t, emit(t.Context(), follower, event("overtaker", "b")))
	exec(t, follower, "SET GLOBAL read_only = 1")
	late, err := primary.BeginTx(t.Context(), nil)
	testserver.Check(t, err)
	defer late.Rollback()
	testserver.Check(t, mysql.NewAppender(late).Append(t.Context(), []store.NewEvent{event("late", "a")}))
	testserver.Check(t, emit(t.Context(), primary, event("overtaker", "b")))

	writers, err := logAcross(t, shared.dsn+"?"+atGate(100), replica+"?"+atGate(100)).Writers(t.Context())
	if err != nil || len(writers.Open) == 0 || writers.Open[0] != "7" {
		t.Errorf("the open gates are %v, %v; want 7 among them", writers.Open, err)
	}

	request := store.ReadRequest{
		Destination: "erp", Lanes: store.AllLanes, Todo: store.Everything(), Decided: 2, Limit: store.Limit{Rows: 10, Bytes: 1 << 20},
	}
	if page, err := logAcross(t, replica, shared.dsn).Read(t.Context(), request); err != nil || page.InDoubt != 1 {
		t.Errorf("with the page from the replica, position %d is in doubt, %v; want 1", page.InDoubt, err)
	}
	if _, err := logAcross(t, replica).Read(t.Context(), request); err == nil || !strings.Contains(err.Error(), "connect the relay to the primary") {
		t.Errorf("a read that would drop a hole on the replica's word has the error %v", err)
	}
}

func TestTheGatesAreNotTriedOnASessionThatWouldKeepTheirLocks(t *testing.T) {
	writers, err := mysql.NewLog(emptied(t, "autocommit=0&"+atGate(100))).Writers(t.Context())
	if err != nil || writers.Fault == nil || !strings.Contains(writers.Fault.Error(), "add autocommit=1") {
		t.Errorf("got the fault %v and the error %v", writers.Fault, err)
	}
	testserver.Check(t, emit(t.Context(), mysqltest.Connect(t, shared.dsn+"?"+impatient+"&"+atGate(7)), event("1", "k")))
}
