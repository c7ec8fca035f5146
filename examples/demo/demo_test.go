package main

import (
	"strings"
	"testing"

	"github.com/outboxgen/outboxgen/internal/doctest"
	"github.com/outboxgen/outboxgen/internal/pgtest"
)

func TestAKilledRelayLosesNothingAndRepeatsHaveNoEffect(t *testing.T) {
	doctest.DependOn(t, "../shop", "../relay", "../erp", "../../generated")
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil || strings.Contains(out.String(), "SQLite") {
		t.Fatalf("%v\n%s", err, &out)
	}
}

func TestWithNoPostgreSQLTheDemoRunsOnSQLiteAndSaysSo(t *testing.T) {
	doctest.DependOn(t, "../sqlite")
	doctest.DependOnGenerator(t)
	t.Setenv(pgtest.BinEnv, t.TempDir()) // which also rules out a download
	var out strings.Builder
	err := run(t.Context(), &out)
	if err != nil || !strings.Contains(out.String(), "runs on SQLite") || !strings.Contains(out.String(), "was invoiced once") {
		t.Fatalf("%v\n%s", err, &out)
	}
}

func TestCountsThatDisagreeFailTheDemo(t *testing.T) {
	good := counts{committed: 180, rolledBack: 20, byVictim: 12, bySurvivor: 171, repeats: 3, applied: 180}
	if err := good.check(); err != nil {
		t.Fatal(err)
	}
	for name, spoil := range map[string]func(*counts){
		"an order lost":               func(c *counts) { c.lost++; c.applied--; c.bySurvivor-- },
		"a repeat applied":            func(c *counts) { c.applied++ },
		"a rolled-back order applied": func(c *counts) { c.applied++; c.bySurvivor++ },
		"a delivery unaccounted for":  func(c *counts) { c.bySurvivor++ },
		"no repeats":                  func(c *counts) { c.bySurvivor -= c.repeats; c.repeats = 0 },
		"an idle relay":               func(c *counts) { c.bySurvivor += c.byVictim; c.byVictim = 0 },
		"an order not placed":         func(c *counts) { c.rolledBack-- },
	} {
		c := good
		spoil(&c)
		if c.check() == nil {
			t.Errorf("%s: passed", name)
		}
	}
}
