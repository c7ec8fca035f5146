package frozen

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/outboxgen/outboxgen/internal/doctest"
	"github.com/outboxgen/outboxgen/internal/generate"
	"github.com/outboxgen/outboxgen/internal/lockfile"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

const checksums = "migrations.sha256"

var must = testserver.Check

func TestEachReleasesProgramFinishesItsDatabase(t *testing.T) {
	for _, release := range releases(t) {
		for _, dump := range glob(t, release, "*", "database.sql") {
			engine := filepath.Base(filepath.Dir(dump))
			t.Run(filepath.Base(release)+"/"+engine, func(t *testing.T) {
				t.Parallel()
				db := engines[engine](t)
				db.restore(t, read(t, dump))
				run(t, release, build(t, release, engine), "resume", db)
			})
		}
	}
}

func TestReleasedMigrationsNeverChange(t *testing.T) {
	for _, release := range releases(t) {
		for line := range strings.Lines(read(t, release, checksums)) {
			if name := strings.Fields(line)[1]; checksum(t, name) != line {
				t.Errorf("%s has changed since %s; restore it, and add a new migration", name, filepath.Base(release))
			}
		}
	}
}

// checksum returns a line as sha256sum prints it.
func checksum(t *testing.T, name string) string {
	t.Helper()
	return fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(doctest.Read(t, name))), name)
}

// build compiles a release's program against today's output, and returns its
// module. The imported YAML file is not there, so the pin has to serve.
func build(t *testing.T, release, engine string) string {
	t.Helper()
	dir := doctest.Module(t, "example.com/shop")
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(release, engine))))
	write(t, read(t, release, "main.go"), dir, "main.go")

	project, err := generate.Load(filepath.Join(dir, "outbox.yaml"))
	must(t, err)
	files, err := project.Render()
	must(t, err)
	plan, err := project.Plan(files)
	must(t, err)
	must(t, project.PlanLock(plan, ""))
	if len(plan.Conflicts) > 0 {
		t.Fatal(plan.Conflicts)
	}
	must(t, plan.Apply())

	before, after := readLock(t, release, engine), readLock(t, dir)
	if len(before.Retired) == 0 || len(after.Retired) != len(before.Retired) || len(after.Imports) != len(before.Imports) {
		t.Fatalf("the lock file went from\n%+v\nto\n%+v", before, after)
	}
	doctest.Shell(t, dir, "go build -buildvcs=false -ldflags='-s -w' -o shop .")
	return dir
}

func readLock(t *testing.T, dir ...string) lockfile.Lock {
	t.Helper()
	lock, err := lockfile.Parse([]byte(read(t, filepath.Join(dir...), "outbox.lock")))
	must(t, err)
	return lock
}

// run compares what one command of the program delivers with the file of that name.
func run(t *testing.T, release, module, command string, db database) {
	t.Helper()
	got := byKey(doctest.Shell(t, module, "./shop "+command+` "$DSN"`, "DSN="+db.dsn))
	if want := strings.TrimSpace(read(t, release, command+".txt")); got != want {
		t.Fatalf("%s delivered\n%s\n\nwant\n%s", command, got, want)
	}
}

// byKey groups the lines between headings by recipient and key, and keeps each group's order.
func byKey(deliveries string) string {
	key := func(line string) string { return strings.TrimRight(line, "0123456789") }
	phases := strings.Split(deliveries, "\n#")
	for i, phase := range phases {
		lines := strings.Split(phase, "\n")
		slices.SortStableFunc(lines[min(i, 1):], func(a, b string) int { return strings.Compare(key(a), key(b)) })
		phases[i] = strings.Join(lines, "\n")
	}
	return strings.Join(phases, "\n#")
}

func releases(t *testing.T) []string {
	t.Helper()
	return glob(t, "testdata", "v*")
}

func glob(t *testing.T, pattern ...string) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(pattern...))
	if len(names) == 0 {
		t.Fatalf("nothing matches %s: %v", filepath.Join(pattern...), err)
	}
	return names
}

func read(t *testing.T, name ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(name...))
	must(t, err)
	return string(text)
}

func write(t *testing.T, text string, name ...string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(name...), []byte(text), 0o666))
}
