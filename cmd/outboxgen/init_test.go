package main

import (
	"strings"
	"testing"

	"github.com/outboxgen/outboxgen/internal/doctest"
)

func TestInitWritesAnOutboxctlThatOpensTheChosenDatabase(t *testing.T) {
	// Each address is one that only its own driver complains of in these words.
	for database, c := range map[string]struct{ url, want string }{
		"database/sql": {"postgres://%", "cannot parse"},
		"mysql":        {"no-slash", "invalid DSN"},
		"sqlite":       {"shop.db", "journal_mode is delete"},
	} {
		t.Run(strings.ReplaceAll(database, "/", "-"), func(t *testing.T) {
			dir := doctest.Module(t, "example.com/shop")
			t.Chdir(dir)
			outboxgen(t, "init "+database, 0, "cmd/outboxctl")
			outboxgen(t, "generate", 0)
			if out := doctest.Shell(t, dir, "go run ./cmd/outboxctl migrate 2>&1 || true", "DATABASE_URL="+c.url); !strings.Contains(out, c.want) {
				t.Errorf("outboxctl printed %q, want %q", out, c.want)
			}
		})
	}
}

func TestInitRefusesAnUnknownDatabaseAndWritesNothing(t *testing.T) {
	inModule(t, "")
	before := len(tree(t, "."))
	outboxgen(t, "init oracle", 2, "database/sql, mysql, postgres, sqlite")
	if len(tree(t, ".")) != before {
		t.Error("files were written")
	}
}
