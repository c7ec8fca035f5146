package pgtest_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var must = testserver.Check

func execute(t *testing.T, pool *pgxpool.Pool, sql string) {
	t.Helper()
	_, err := pool.Exec(t.Context(), sql)
	must(t, err)
}

func wantAnswer(t *testing.T, pool *pgxpool.Pool, query, want string) {
	t.Helper()
	var got string
	must(t, pool.QueryRow(t.Context(), "SELECT ("+query+")::text").Scan(&got))
	if got != want {
		t.Errorf("%s = %s, want %s", query, got, want)
	}
}

func TestEachTestGetsAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	for range 8 {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			pool := pgtest.NewPool(t)
			execute(t, pool, "CREATE TABLE notes AS SELECT 1")
			wantAnswer(t, pool, "SELECT count(*) FROM notes", "1")
		})
	}
}

func TestCommitsAndSettingsSurviveACrash(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"work_mem": "7MB"}})
	pool := server.NewPool(t)
	execute(t, pool, "CREATE TABLE notes AS SELECT 1")

	server.Crash()
	if pool.Ping(t.Context()) == nil {
		t.Fatal("a crashed server answered")
	}
	must(t, server.Restart())
	if !strings.Contains(server.Log(), "automatic recovery") {
		t.Errorf("no recovery after a crash:\n%s", server.Log())
	}
	wantAnswer(t, pool, "SELECT count(*) FROM notes", "1")
	wantAnswer(t, pool, "current_setting('work_mem')", "7MB")

	must(t, server.Restart())
	if strings.Contains(server.Log(), "automatic recovery") {
		t.Errorf("recovery after a fast shutdown:\n%s", server.Log())
	}
}

func TestAMistakenBinDirectoryIsNamed(t *testing.T) {
	t.Setenv(pgtest.BinEnv, t.TempDir())
	if _, err := pgtest.Start(pgtest.Options{}); err == nil || !strings.Contains(err.Error(), pgtest.BinEnv) {
		t.Errorf("got %v, want an error that names %s", err, pgtest.BinEnv)
	}
}

func TestAPromotedReplicaLacksWhatItLaggedBehind(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{})
	replica := server.NewReplica(t)
	primary, standby := pgtest.Connect(t, server.DSN), pgtest.Connect(t, replica.DSN)

	replica.Lag()
	execute(t, primary, "CREATE TABLE notes AS SELECT 1")
	must(t, replica.CatchUp(t.Context()))
	wantAnswer(t, standby, "SELECT count(*) FROM notes", "1")

	replica.Lag()
	execute(t, primary, "INSERT INTO notes VALUES (2)")
	must(t, replica.Promote(t.Context()))
	execute(t, standby, "INSERT INTO notes VALUES (3)")
	wantAnswer(t, standby, "SELECT array(TABLE notes ORDER BY 1)", "{1,3}")
}

func TestRestoreTakesADatabaseBackInTime(t *testing.T) {
	t.Parallel()
	dsn := pgtest.NewDSN(t)
	pool := pgtest.Connect(t, dsn)
	execute(t, pool, "CREATE TABLE notes AS SELECT 1")
	dump := pgtest.Shared(t).Dump(t, dsn)
	execute(t, pool, "INSERT INTO notes VALUES (2)")

	for _, target := range []string{dsn, pgtest.NewDSN(t)} {
		dump.Restore(t, target)
		wantAnswer(t, pgtest.Connect(t, target), "SELECT array(TABLE notes)", "{1}")
	}
}

func TestPgBouncerSharesASessionBetweenClients(t *testing.T) {
	t.Parallel()
	dsn := pgtest.ViaPgBouncer(t, pgtest.NewDSN(t)) + "&default_query_exec_mode=exec"
	execute(t, pgtest.Connect(t, dsn), "SET work_mem = '7MB'")
	wantAnswer(t, pgtest.Connect(t, dsn), "current_setting('work_mem')", "7MB")
}
