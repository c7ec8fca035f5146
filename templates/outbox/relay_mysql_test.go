package outbox

import (
	"context"
	"database/sql"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/outboxgen/outboxgen/internal/mysqltest"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// A gatedLog is a MySQL log that tells of each listing of its writers.
type gatedLog struct {
	mysql.Log
	t      *testing.T
	db     *sql.DB
	listed chan struct{}
	sent   chan string
}

func newGatedLog(t *testing.T, server *mysqltest.Server) *gatedLog {
	db := mysqltest.Connect(t, server.NewDSN(t))
	testserver.Check(t, mysql.Migrate(t.Context(), db))
	return &gatedLog{Log: mysql.NewLog(db), t: t, db: db, listed: make(chan struct{}), sent: make(chan string, 10)}
}

func (g *gatedLog) Writers(ctx context.Context) (store.Writers, error) {
	select {
	case g.listed <- struct{}{}:
	default:
	}
	return g.Log.Writers(ctx)
}

func (g *gatedLog) Send(_ context.Context, m Message) error {
	g.sent <- m.ID
	return nil
}

func (g *gatedLog) startRelay() {
	relay, err := newRelay(g, "test", []destination{{name: "erp", sink: g}}, RelayOptions{Logger: slog.New(slog.DiscardHandler)})
	testserver.Check(g.t, err)
	var running sync.WaitGroup
	running.Go(func() { _ = relay.Run(g.t.Context()) })
	g.t.Cleanup(running.Wait)
}

func (g *gatedLog) emit(session query.DBTX, id string) error {
	event := store.Event{ID: id, Type: "t", KeyHash: store.HashKey("", "", id), Payload: []byte("{}")}
	return mysql.NewAppender(session).Append(g.t.Context(), []store.NewEvent{{Event: event, Routes: []string{"erp"}}})
}

// session returns a connection that has run the statements.
func (g *gatedLog) session(statements ...string) *sql.Conn {
	conn, err := g.db.Conn(g.t.Context())
	testserver.Check(g.t, err)
	g.t.Cleanup(func() { _ = conn.Close() })
	g.exec(conn, statements...)
	return conn
}

func (g *gatedLog) exec(conn *sql.Conn, statements ...string) {
	g.t.Helper()
	for _, statement := range statements {
		_, err := conn.ExecContext(g.t.Context(), statement)
		testserver.Check(g.t, err)
	}
}

func (g *gatedLog) awaitRow(query string) {
	g.t.Helper()
	for deadline := time.Now().Add(testserver.Patience); g.db.QueryRowContext(g.t.Context(), query).Scan(new(int)) != nil; {
		if time.Now().After(deadline) {
			g.t.Fatalf("no row came of: %s", query)
		}
		time.Sleep(150 * time.Millisecond) // InnoDB refreshes its list of transactions only after 100 ms with no reader
	}
}

func (g *gatedLog) wantSent(id string) {
	g.t.Helper()
	select {
	case got := <-g.sent:
		if got != id {
			g.t.Fatalf("%s was sent, want %s", got, id)
		}
	case <-time.After(testserver.Patience):
		g.t.Fatalf("%s was never sent", id)
	}
}

// outlastTheProof returns when the relay would have dropped a hole that nobody held.
func (g *gatedLog) outlastTheProof() {
	g.t.Helper()
	for range 3 {
		select {
		case <-g.listed:
		case <-time.After(testserver.Patience):
			g.t.Fatal("the relay has stopped listing the writers")
		}
	}
}

func (g *gatedLog) awaitNoHoles() {
	g.t.Helper()
	g.awaitRow(`SELECT 1 FROM outbox_todo HAVING MIN(start) > (SELECT MAX(position) FROM outbox_events)`)
}

func TestAPositionThatIsDrawnButHasNoRowYetIsAwaitedOnMySQL(t *testing.T) {
	t.Parallel()
	g := newGatedLog(t, mysqltest.NewServer(t, mysqltest.Options{}))
	const lockTheGap = "SELECT 1 FROM outbox_events WHERE position = 1 FOR UPDATE"
	overtaker, late := g.session("BEGIN", lockTheGap), make(chan error)
	go func() { late <- g.emit(g.db, "late") }()
	g.awaitRow("SELECT 1 FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT'")
	testserver.Check(t, g.emit(overtaker, "overtaker"))
	obstacle := g.session("BEGIN", lockTheGap)
	g.exec(overtaker, "COMMIT")
	undone := g.session("BEGIN")
	testserver.Check(t, g.emit(undone, "rolled back"))
	g.exec(undone, "ROLLBACK")

	g.startRelay()
	g.wantSent("overtaker")
	testserver.Check(t, g.emit(g.db, "last"))
	g.wantSent("last")
	g.outlastTheProof()
	g.exec(obstacle, "COMMIT")
	testserver.Check(t, <-late)
	g.wantSent("late")
	g.awaitNoHoles()
}

func TestAPreparedTransactionIsAwaitedAcrossACrashOnMySQL(t *testing.T) {
	t.Parallel()
	server := mysqltest.NewServer(t, mysqltest.Options{})
	g := newGatedLog(t, server)
	prepared := g.session("XA START 'x'")
	testserver.Check(t, g.emit(prepared, "prepared"))
	g.exec(prepared, "XA END 'x'", "XA PREPARE 'x'")
	testserver.Check(t, g.emit(g.db, "overtaker"))
	g.db.SetMaxIdleConns(0) // which closes each connection that is given back
	testserver.Check(t, prepared.Close())
	server.Crash()
	testserver.Check(t, server.Resume())
	g.db.SetMaxIdleConns(4)

	g.startRelay()
	g.wantSent("overtaker")
	g.outlastTheProof()
	g.session("XA COMMIT 'x'")
	g.wantSent("prepared")
	g.awaitNoHoles()
}
