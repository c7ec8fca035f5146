package main

import (
	"testing"

	"github.com/outboxgen/outboxgen/internal/doctest"
)

// The shop's own story is a test of the demo.
func TestTheShopsTestsPassOnFreshlyGeneratedCode(t *testing.T) {
	doctest.DependOn(t, "_shop")
	doctest.DependOnGenerator(t)
	if err := inShop(t.Context(), t.Output(), "test", "."); err != nil {
		t.Fatal(err)
	}
}
