// Package testserver holds what every throwaway server needs: its program, a free loopback port,
// and a sandbox that leaves no process or file behind.
package testserver

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Patience is the limit of a wait. It is far more than a loaded machine needs, and only
// keeps a failure from hanging.
const Patience = 2 * time.Minute

// ErrNotInstalled is wrapped by the error for a missing program.
var ErrNotInstalled = errors.New("not installed")

// Find returns the path of a program, looking in PATH and then in dirs.
func Find(program string, dirs ...string) (string, error) {
	candidates := []string{program}
	for _, dir := range dirs {
		candidates = append(candidates, filepath.Join(dir, program))
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is %w", program, ErrNotInstalled)
}

// Require is Find for a test, which is skipped if the program is missing. In CI it fails instead.
func Require(tb testing.TB, program string, dirs ...string) string {
	tb.Helper()
	path, err := Find(program, dirs...)
	Check(tb, err)
	return path
}

// Check fails the test on an error, except that outside CI it skips on ErrNotInstalled.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if errors.Is(err, ErrNotInstalled) && os.Getenv("CI") == "" {
		tb.Skip(err)
	} else if err != nil {
		tb.Fatal(err)
	}
}

// Eventually waits for a state that nothing signals, such as a table's. It fails the test after [Patience].
func Eventually(tb testing.TB, what string, reached func() bool) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !reached(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting: %s", what)
		}
		time.Sleep(pause)
	}
}
