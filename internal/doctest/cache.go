package doctest

import (
	"io/fs"
	"path/filepath"
	"testing"
)

// DependOn is for a test that builds or runs code which it does not import. go test keeps a pass
// until something that the test has read changes, so this reads the directories.
func DependOn(tb testing.TB, dirs ...string) {
	tb.Helper()
	for _, dir := range dirs {
		if err := filepath.WalkDir(dir, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			tb.Fatal(err)
		}
	}
}

// DependOnGenerator is [DependOn] for a test that runs the outboxgen command.
func DependOnGenerator(tb testing.TB) {
	tb.Helper()
	for _, dir := range []string{"cmd", "internal", "schema", "templates"} {
		DependOn(tb, filepath.Join(Root(), dir))
	}
}
