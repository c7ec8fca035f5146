// Package guides_test follows each page of docs/guides in modules outside the checkout.
package guides_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/internal/doctest"
	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var must = testserver.Check

// A reader follows one guide.
type reader struct {
	*testing.T
	page, home string
	sandbox    *testserver.Sandbox
	env        []string
}

func follow(t *testing.T, guide string) *reader {
	t.Parallel()
	sandbox := testserver.TempSandbox(t, "guide")
	doctest.DependOnGenerator(t)
	doctest.Shell(t, doctest.Root(), `go build -o "$BIN" ./cmd/outboxgen`, "BIN="+sandbox.Dir)
	r := &reader{
		T: t, page: "docs/guides/" + guide + ".md", home: doctest.StableDir(t), sandbox: sandbox,
		env: []string{"PATH=" + sandbox.Dir + string(os.PathListSeparator) + os.Getenv("PATH")},
	}
	r.checkQuotes(filepath.Join("testdata", guide))
	return r
}

func eachFile(t *testing.T, dir string, visit func(name string, content []byte)) {
	files := os.DirFS(dir)
	must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "node_modules":
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		content, err := fs.ReadFile(files, name)
		visit(name, content)
		return err
	}))
}

func (r *reader) checkQuotes(dir string) {
	var all strings.Builder
	eachFile(r.T, dir, func(_ string, content []byte) { all.Write(content) })
	for _, language := range []string{"yaml", "sql", "js"} {
		for _, snippet := range doctest.Blocks(r, r.page, language) {
			if !strings.Contains(all.String(), snippet) {
				r.Errorf("no file in %s has this snippet:\n%s", dir, snippet)
			}
		}
	}
}

// write copies a directory of testdata over a service's files.
func (r *reader) write(service, from string) {
	eachFile(r.T, filepath.Join("testdata", from), func(name string, content []byte) {
		name = filepath.Join(r.home, service, name)
		must(r, os.MkdirAll(filepath.Dir(name), 0o777))
		must(r, os.WriteFile(name, content, 0o666))
	})
}

func (r *reader) newModule(service, from string) {
	r.write(service, from)
	doctest.Require(r, filepath.Join(r.home, service), "example.com/"+service)
}

func (r *reader) shell(service, script string, env ...string) string {
	r.Helper()
	return doctest.Shell(r, filepath.Join(r.home, service), script, append(env, r.env...)...)
}

// step returns one of the page's shell snippets.
func (r *reader) step(i int) string { return doctest.Blocks(r, r.page, "sh")[i] }

func (r *reader) build(service string) {
	r.Helper()
	r.shell(service, `go build -buildvcs=false -ldflags=-w -o "$BIN" .`, "BIN="+r.sandbox.Dir)
}

// start runs a program that was built, or an installed one, until the test ends.
func (r *reader) start(env []string, program string, args ...string) *testserver.Process {
	r.Helper()
	path, err := testserver.Find(r.sandbox.Path(program))
	if err != nil {
		path = testserver.Require(r, program)
	}
	cmd := exec.Command(path, args...)
	cmd.Env = append(os.Environ(), env...)
	process, err := r.sandbox.Start(cmd, syscall.SIGKILL)
	must(r, err)
	r.Cleanup(func() { process.Stop(syscall.SIGKILL) })
	return process
}

// await waits, while process runs, for a query's one value to read as want.
func (r *reader) await(process *testserver.Process, db *pgxpool.Pool, query, want string) {
	r.Helper()
	must(r, process.Await(func(ctx context.Context) error {
		var got string
		if err := db.QueryRow(ctx, query).Scan(&got); err != nil || got == want {
			return err
		}
		return fmt.Errorf("%s gave %q, want %q", query, got, want)
	}))
}

func (r *reader) exec(db *pgxpool.Pool, statements string, args ...any) {
	r.Helper()
	_, err := db.Exec(r.Context(), statements, args...)
	must(r, err)
}
