package pgtest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/internal/testserver"
)

// poolSize leaves room for tests that hold many transactions open. Connections open on demand.
const poolSize = 32

var shared = testserver.Shared[*Server]{Start: func() (*Server, error) { return Start(Options{}) }}

// Main runs a package's tests, stops their shared server if they started it, and exits.
//
//	func TestMain(m *testing.M) { pgtest.Main(m) }
func Main(m *testing.M) { shared.Main(m) }

// Shared returns the server that the package's tests share, starting it on first use.
func Shared(tb testing.TB) *Server {
	tb.Helper()
	return shared.Get(tb)
}

// NewDSN returns the DSN of a new, empty database on the shared server.
func NewDSN(tb testing.TB) string {
	tb.Helper()
	return Shared(tb).NewDSN(tb)
}

// NewPool returns a pool on a new, empty database on the shared server.
func NewPool(tb testing.TB) *pgxpool.Pool {
	tb.Helper()
	return Shared(tb).NewPool(tb)
}

// NewServer starts a server for one test, and stops it when the test ends.
func NewServer(tb testing.TB, options Options) *Server {
	tb.Helper()
	server, err := Start(options)
	testserver.Check(tb, err)
	tb.Cleanup(func() { testserver.Check(tb, server.Stop()) })
	return server
}

// NewDSN returns the DSN of a new, empty database, which is dropped when the test ends.
func (s *Server) NewDSN(tb testing.TB) string {
	tb.Helper()
	name := fmt.Sprintf("test_%d_%d", s.Port, s.names.Add(1))
	dsn, err := s.CreateDatabase(tb.Context(), name)
	testserver.Check(tb, err)
	// The drop only frees disk space early, and fails on a server that the test left down.
	tb.Cleanup(func() { _ = s.DropDatabase(context.Background(), name) })
	return dsn
}

// NewPool returns a pool on a new, empty database.
func (s *Server) NewPool(tb testing.TB) *pgxpool.Pool {
	tb.Helper()
	return Connect(tb, s.NewDSN(tb))
}

// Connect returns a pool that is closed when the test ends.
func Connect(tb testing.TB, dsn string) *pgxpool.Pool {
	tb.Helper()
	config, err := pgxpool.ParseConfig(dsn)
	testserver.Check(tb, err)
	if !strings.Contains(dsn, "pool_max_conns") {
		config.MaxConns = poolSize
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	testserver.Check(tb, err)
	tb.Cleanup(func() { closePool(tb, pool) })
	return pool
}

// closePool reports a connection that the test never released, for which Close would wait forever.
func closePool(tb testing.TB, pool *pgxpool.Pool) {
	closed := make(chan struct{})
	go func() {
		pool.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(30 * time.Second):
		tb.Errorf("the test left %d connections in use: is a transaction still open?", pool.Stat().AcquiredConns())
	}
}
