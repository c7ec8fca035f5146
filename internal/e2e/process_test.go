package e2e_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
)

const roleEnv, dsnEnv = "E2E_ROLE", "E2E_DSN"

// roles are the programs that startProcess can run. Test files add theirs in init.
var roles = map[string]func(context.Context, *pgxpool.Pool) error{}

func play(ctx context.Context, role string) error {
	pool, err := pgxpool.New(ctx, os.Getenv(dsnEnv))
	if err != nil {
		return err
	}
	return roles[role](ctx, pool)
}

// A process is this test binary, playing one of the roles.
type process struct {
	*exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Scanner
}

// startProcess runs a role, and kills it when the test ends.
func startProcess(t *testing.T, role, dsn string) *process {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env = append(os.Environ(), roleEnv+"="+role, dsnEnv+"="+dsn)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return &process{cmd, stdin, bufio.NewScanner(stdout)}
}

// expect waits for the process's next line.
func (p *process) expect(t *testing.T, line string) {
	t.Helper()
	if !p.stdout.Scan() || p.stdout.Text() != line {
		t.Fatalf("the process printed %q, want %q", p.stdout.Text(), line)
	}
}

// pause prints a line from a role, and returns when the test closes its stdin.
func pause(line string) {
	fmt.Println(line)
	_, _ = io.Copy(io.Discard, os.Stdin)
}
