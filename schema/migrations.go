package schema

import (
	"cmp"
	"path"

	"gopkg.in/yaml.v3"
)

// MigrationFormat is the way that a migration tool wants its files.
type MigrationFormat string

// The formats of migrations.
const (
	Plain         MigrationFormat = "plain"
	Goose         MigrationFormat = "goose"
	GolangMigrate MigrationFormat = "golang-migrate"
)

// Migrations says where the user's own migration tool looks for its files.
type Migrations struct {
	Format MigrationFormat
	Dir    string // slash-separated and relative to the file; empty if no copies are wanted
}

func (p *parser) migrations(n *yaml.Node) Migrations {
	o := p.options(n, "migrations", "format", "dir")
	format := p.oneOf(o["format"], "format", string(Plain), string(Goose), string(GolangMigrate))
	m := Migrations{Format: cmp.Or(MigrationFormat(format), Plain)}
	if dir := p.spelt(o["dir"], "dir", outputSpelling); dir != "" {
		m.Dir = path.Clean(dir)
	}
	if m.Format != Plain && o["dir"] == nil {
		p.errorf(n, "migrations for %s need the directory that it reads, as in dir: db/migrations", m.Format)
	}
	return m
}
