package testserver

import (
	"fmt"
	"os"
	"sync"
	"testing"
)

// Shared is a server that a package's tests start on first use.
type Shared[S interface{ Stop() error }] struct {
	// Start is called at most once.
	Start func() (S, error)

	once    sync.Once
	server  S
	err     error
	started bool
}

// Get returns the server, and fails or skips the test as [Check] does if it cannot start.
func (s *Shared[S]) Get(tb testing.TB) S {
	tb.Helper()
	s.once.Do(func() {
		s.server, s.err = s.Start()
		s.started = s.err == nil
	})
	Check(tb, s.err)
	return s.server
}

// Main runs the tests, stops the server if they started it, and exits.
func (s *Shared[S]) Main(m *testing.M) {
	code := m.Run()
	if s.started {
		if err := s.server.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}
