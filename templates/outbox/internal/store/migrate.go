package store

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// ApplyMigrations gives run the text of each of the files, in order.
func ApplyMigrations(migrations fs.FS, files []string, run func(ddl string) error) error {
	for _, file := range files {
		ddl, err := fs.ReadFile(migrations, file)
		if err == nil {
			err = run(string(ddl))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path.Base(file), err)
		}
	}
	return nil
}

// MissingMigrations lists the files in migrations/ that a database lacks, in the
// order to apply them. A file called 0002_events.sql records itself as "events".
func MissingMigrations(ctx context.Context, migrations fs.FS,
	started func(context.Context) (bool, error), recorded func(context.Context) ([]string, error),
) ([]string, error) {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	if started, err := started(ctx); err != nil || !started {
		return files, err
	}
	applied, err := recorded(ctx)
	return slices.DeleteFunc(files, func(file string) bool {
		_, name, _ := strings.Cut(strings.TrimSuffix(file, ".sql"), "_")
		return slices.Contains(applied, name)
	}), err
}
