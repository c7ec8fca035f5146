package testserver_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/outboxgen/outboxgen/internal/testserver"
)

func TestProgramsNeverRunAsRoot(t *testing.T) {
	sandbox := testserver.TempSandbox(t, "test")
	testserver.Check(t, sandbox.WriteFile("script", `touch file && test "$(id -u)" != 0`))
	testserver.Check(t, sandbox.Run(sandbox.Command("sh", "script")))
}

func TestAServerThatFailsToStartShowsItsOutput(t *testing.T) {
	sandbox := testserver.TempSandbox(t, "test")
	process, err := sandbox.Start(sandbox.Command("sh", "-c", "echo bad setting; exit 1"), syscall.SIGKILL)
	testserver.Check(t, err)
	err = process.Await(func(context.Context) error { return errors.New("not yet") })
	if err == nil || !strings.Contains(err.Error(), "bad setting") {
		t.Errorf("got %v, want the server's output", err)
	}
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	const parentEnv = "TESTSERVER_BE_PARENT"
	if os.Getenv(parentEnv) != "" {
		sandbox := testserver.TempSandbox(t, "test")
		cmd := sandbox.Command("sleep", "600")
		cmd.Stdout = os.Stdout
		process, err := sandbox.Start(cmd, syscall.SIGTERM)
		testserver.Check(t, err)
		fmt.Println(sandbox.Dir)
		testserver.Check(t, process.Wait())
		return
	}

	parent := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
	parent.Env = append(os.Environ(), parentEnv+"=1")
	pipe, err := parent.StdoutPipe()
	testserver.Check(t, err)
	testserver.Check(t, parent.Start())
	output := bufio.NewReader(pipe)
	line, err := output.ReadString('\n')
	testserver.Check(t, err)
	dir := strings.TrimSpace(line)
	_, err = os.Stat(dir)
	testserver.Check(t, err)

	testserver.Check(t, parent.Process.Kill())
	_, err = io.ReadAll(output) // ends once the child, which shares the pipe, has gone too
	testserver.Check(t, err)
	_ = parent.Wait()
	testserver.Eventually(t, dir+" is removed", func() bool {
		_, err := os.Stat(dir)
		return errors.Is(err, fs.ErrNotExist)
	})
}
