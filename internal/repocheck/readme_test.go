package repocheck

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/outboxgen/outboxgen/internal/doctest"
	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// A newcomer follows the README in an empty module.
type newcomer struct {
	// init is the README's second step, or another way to take it.
	init string
	// yaml replaces the starter file, unless it is empty.
	yaml string
	env  []string
}

func (n newcomer) handlesAnEvent(t *testing.T) (module string) {
	module, dsn := t.TempDir(), pgtest.NewDSN(t)
	// -trimpath lets one temporary module reuse what another has compiled.
	env := append([]string{"DATABASE_URL=" + dsn, "GOFLAGS=-trimpath"}, n.env...)
	doctest.Shell(t, module, n.init, env...)
	if n.yaml != "" {
		testserver.Check(t, os.WriteFile(filepath.Join(module, "outbox.yaml"), []byte(n.yaml), 0o666))
	}
	testserver.Check(t, os.WriteFile(filepath.Join(module, "main.go"), []byte(doctest.Blocks(t, "README.md", "go")[0]), 0o666))
	if out := doctest.Shell(t, module, readmeStep(t, 2), env...); !strings.Contains(out, "billing order ") {
		t.Errorf("the program printed %q", out)
	}
	var handled int
	testserver.Check(t, pgtest.Connect(t, dsn).QueryRow(t.Context(), `SELECT count(*) FROM outbox_inbox`).Scan(&handled))
	if handled != 1 {
		t.Errorf("the inbox has %d receipts, want 1", handled)
	}
	return module
}

func readmeStep(t *testing.T, i int) string { return doctest.Blocks(t, "README.md", "sh")[i] }

func onPath(dir string) []string {
	return []string{"PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH")}
}

func TestTheReadmeLeadsToAHandledEvent(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	doctest.Shell(t, doctest.Root(), readmeStep(t, 0), "GOBIN="+bin)
	t.Run("with the starter file", func(t *testing.T) {
		module := newcomer{init: readmeStep(t, 1), env: onPath(bin)}.handlesAnEvent(t)

		// With the last list goes its codec, and go generate fails on a file that it has listed and cannot find.
		regenerate, _, _ := strings.Cut(readmeStep(t, 2), " && ")
		doctest.Shell(t, module, "grep -v 'items: list' outbox.yaml > less; mv less outbox.yaml\n"+
			regenerate+"\ntest ! -e outbox/internal/codec/list.go", onPath(bin)...)
	})
	t.Run("with its own file", func(t *testing.T) {
		newcomer{init: readmeStep(t, 1), yaml: doctest.Blocks(t, "README.md", "yaml")[0], env: onPath(bin)}.handlesAnEvent(t)
	})
}

func TestTheReadmeWorksAfterEveryWayOfInstalling(t *testing.T) {
	if os.Getenv("OUTBOXGEN_FULL_SIZE") == "" {
		t.Skip("compiles a great deal; make soak-install runs it")
	}
	t.Run("an archive, with the oldest pgx", func(t *testing.T) {
		dist := t.TempDir()
		doctest.Shell(t, doctest.Root(), `go run ./internal/dist -o "$DIST" -platforms `+runtime.GOOS+"/"+runtime.GOARCH, "DIST="+dist)
		doctest.Shell(t, dist, "tar xzf *.tar.gz")
		const oldest = "github.com/jackc/pgx/v5 v5.8.0"
		module := newcomer{init: readmeStep(t, 1) + "go get " + strings.Replace(oldest, " ", "@", 1), env: onPath(dist)}.handlesAnEvent(t)
		doctest.Shell(t, module, "go vet ./... && grep '"+oldest+"' go.mod")
	})
	t.Run("go run, from a git URL", func(t *testing.T) {
		steps := doctest.Blocks(t, "docs/install.md", "sh")
		module := newcomer{
			init: "go mod init example.com/shop\n" + steps[0] + steps[1],
			env: []string{
				"REPO=file://" + doctest.Root(), "VERSION=" + doctest.Shell(t, doctest.Root(), "git rev-parse HEAD"),
				"GOPRIVATE=github.com/outboxgen/outboxgen", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_GLOBAL=" + filepath.Join(t.TempDir(), "config"),
			},
		}.handlesAnEvent(t)
		doctest.Shell(t, module, "grep 'outboxgen@v' generate.go && ! grep outboxgen go.mod")
	})
}
