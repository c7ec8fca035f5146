package relaytest

import (
	"flag"
	"os"
	"testing"

	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

const patience = testserver.Patience

var (
	await = testserver.Eventually
	check = testserver.Check
)

func TestMain(m *testing.M) {
	if config := os.Getenv(processEnv); config != "" {
		runRelayProcess(config)
		return
	}
	// These tests mostly wait, so more of them can run at once than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	pgtest.Main(m)
}

// sized is full under "make soak-relay".
func sized(quick, full int) int {
	if os.Getenv("OUTBOXGEN_FULL_SIZE") != "" {
		return full
	}
	return quick
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
