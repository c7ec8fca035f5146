package pgtest

import (
	"context"
	"fmt"
	"net/url"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/internal/testserver"
)

// Round robin moves a client to another server connection after each transaction, which exposes
// code that relies on its session.
const pgBouncerConfig = `[databases]
* = host=%[1]s port=%[2]s

[pgbouncer]
listen_addr = %[1]s
listen_port = %[3]d
unix_socket_dir =
auth_type = trust
auth_file = users.txt
pool_mode = transaction
server_round_robin = 1
max_client_conn = 500
`

// ViaPgBouncer starts PgBouncer in transaction mode in front of a database, and returns the DSN
// that goes through it. The test is skipped if PgBouncer is not installed.
//
// PgBouncer before 1.21 cannot carry named prepared statements, which pgx uses by default: append
// "&default_query_exec_mode=exec", or another mode that does without them.
func ViaPgBouncer(tb testing.TB, dsn string) string {
	tb.Helper()
	program := testserver.Require(tb, "pgbouncer", "/usr/sbin")
	u, err := url.Parse(dsn)
	testserver.Check(tb, err)
	sandbox := testserver.TempSandbox(tb, "pgbouncer")

	port, err := testserver.FreePort()
	testserver.Check(tb, err)
	testserver.Check(tb, sandbox.WriteFile("users.txt", fmt.Sprintf("%q \"\"\n", u.User.Username())))
	testserver.Check(tb, sandbox.WriteFile("pgbouncer.ini", fmt.Sprintf(pgBouncerConfig, testserver.Host, u.Port(), port)))
	process, err := sandbox.Start(sandbox.Command(program, "pgbouncer.ini"), syscall.SIGKILL)
	testserver.Check(tb, err)

	u.Host = testserver.Addr(port)
	config, err := pgxpool.ParseConfig(u.String())
	testserver.Check(tb, err)
	testserver.Check(tb, process.Await(func(ctx context.Context) error {
		conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	}))
	return u.String()
}
