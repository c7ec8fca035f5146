// Package migrations copies the outbox's migrations into the directory of the
// user's own migration tool, once each.
package migrations

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/outboxgen/outboxgen/internal/output"
	"github.com/outboxgen/outboxgen/schema"
)

// A migration is known by the statement with which it records itself, so its
// file can be renamed, renumbered or joined to others.
var recordStatement = regexp.MustCompile(`(?i)INSERT\s+(?:IGNORE\s+)?INTO\s+([^\s(]+migrations)\s*\(\s*name\s*\)\s*VALUES\s*\(\s*'(\w+)'`)

type record struct{ table, name string }

func records(sql string) []record {
	var found []record
	for _, match := range recordStatement.FindAllStringSubmatch(sql, -1) {
		found = append(found, record{match[1], match[2]})
	}
	return found
}

// A directory is what the user's tool has so far.
type directory struct {
	names   []string
	written map[record]copied
}

type copied struct {
	path     string
	settings []string
}

// Plan adds to plan the migrations among files that dir lacks.
func Plan(plan *output.Plan, files output.Files, db schema.Database, dir string, now time.Time) error {
	have, err := read(dir)
	if err != nil {
		return err
	}
	versions := after(have.names, db.Migrations.Format, now)
	byName := make(map[string]string)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !output.IsMigration(name) {
			continue
		}
		sql := string(files[name])
		own, settings := records(sql), output.Settings(files[name])
		if len(own) != 1 || len(settings) != 1 {
			return fmt.Errorf("%s must record itself and its settings once", name)
		}
		byName[own[0].name] = sql
		earlier, exists := have.written[own[0]]
		switch {
		case !exists:
			stem := filepath.Join(dir, versions.next()+"_"+strings.TrimSuffix(db.TablePrefix, "_")+"_"+own[0].name)
			for _, f := range format(db.Migrations.Format, sql, undo(db.Engine, own[0], byName)) {
				plan.Add(stem+f.suffix, []byte(f.content))
			}
		case len(earlier.settings) > 0 && !slices.Contains(earlier.settings, settings[0]):
			plan.Conflicts = append(plan.Conflicts, fmt.Sprintf(
				"%s: this migration is not for %q, which the YAML now has; restore the options, or delete the migration if no database has run it",
				earlier.path, settings[0]))
		}
	}
	return nil
}

func read(dir string) (directory, error) {
	d := directory{written: make(map[record]copied)}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return d, err
	}
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		d.names = append(d.names, entry.Name())
		if path.Ext(entry.Name()) != ".sql" {
			continue
		}
		name := filepath.Join(dir, entry.Name())
		content, err := os.ReadFile(name)
		if err != nil {
			return d, err
		}
		for _, r := range records(string(content)) {
			d.written[r] = copied{name, output.Settings(content)}
		}
	}
	return d, nil
}
