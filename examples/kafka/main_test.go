package main

import (
	"testing"

	"github.com/outboxgen/outboxgen/internal/doctest"
)

func TestPoisonAndRepeatsInAPartitionHoldBackNoOtherKey(t *testing.T) {
	doctest.DependOn(t, "_services")
	doctest.DependOnGenerator(t)
	if err := run(t.Context(), t.Output()); err != nil {
		t.Fatal(err)
	}
}
