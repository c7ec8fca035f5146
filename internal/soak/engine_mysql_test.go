package main

import (
	"testing"
	"time"

	"github.com/outboxgen/outboxgen/internal/doctest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

func TestGeneratedCodeKeepsThePromisesOnMySQL(t *testing.T) {
	doctest.DependOn(t, "testdata")
	o := options{
		engine: "mysql", transport: "webhook", out: t.Output(),
		seed: 1, events: 2000, faults: 6, remoteEvery: 5, lease: 250 * time.Millisecond,
	}
	testserver.Check(t, soakUnderFaults(t.Context(), o))
}
