package schema

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Database says where the tables are.
type Database struct {
	Engine      string // also the name of its store's package
	Driver      string
	TablePrefix string
	Schema      string // empty for the connection's search path
	Partition   string // empty, or PartitionDaily
	Migrations  Migrations
}

// PartitionDaily keeps each day's events in a partition of their own.
const PartitionDaily = "daily"

// The engines. Postgres is the default.
const (
	Postgres = "postgres"
	MySQL    = "mysql"
	SQLite   = "sqlite"
)

// The drivers.
const (
	Pgx = "pgx"
	SQL = "database/sql"
)

type engine struct {
	name    string
	drivers []string // the first is the default
	lacks   []string // options of database, and features
}

// engines lists the stores in templates/outbox/internal.
var engines = []engine{
	{name: Postgres, drivers: []string{Pgx, SQL}},
	{name: MySQL, drivers: []string{SQL}, lacks: []string{"schema", "partition"}},
	{name: SQLite, drivers: []string{SQL}, lacks: []string{"schema", "partition", "cdc"}},
}

// Engines lists the values of database.engine.
func Engines() []string {
	names := make([]string, len(engines))
	for i, e := range engines {
		names[i] = e.name
	}
	return names
}

func engineCalled(name string) engine {
	return engines[max(slices.Index(Engines(), name), 0)]
}

func (p *parser) database(n *yaml.Node) Database {
	o := p.options(n, "database", "engine", "driver", "table_prefix", "schema", "partition", "migrations")
	e := engineCalled(p.oneOf(o["engine"], "engine", Engines()...))
	db := Database{
		Engine:      e.name,
		Driver:      cmp.Or(p.oneOf(o["driver"], "driver", Pgx, SQL), e.drivers[0]),
		TablePrefix: cmp.Or(p.spelt(o["table_prefix"], "table_prefix", prefixSpelling), "outbox_"),
		Schema:      p.spelt(o["schema"], "schema", schemaSpelling),
		Partition:   p.oneOf(o["partition"], "partition", PartitionDaily),
		Migrations:  p.migrations(o["migrations"]),
	}
	if !slices.Contains(e.drivers, db.Driver) {
		p.errorf(o["driver"], "driver %s does not work with engine %s; use %s", db.Driver, e.name, strings.Join(e.drivers, " or "))
	}
	for _, option := range e.lacks {
		if n := o[option]; n != nil {
			p.errorf(n, "engine %s has no %s option; remove it", e.name, option)
		}
	}
	for _, option := range []string{"table_prefix", "schema"} {
		if n := o[option]; n != nil && e.name == Postgres && strings.HasPrefix(n.Value, "pg_") {
			p.errorf(n, "%s must not start with pg_, which PostgreSQL keeps for itself", option)
		}
	}
	if e.name == SQLite && strings.HasPrefix(db.TablePrefix, "sqlite_") {
		p.errorf(o["table_prefix"], "table_prefix must not start with sqlite_, which SQLite keeps for itself")
	}
	return db
}

// checkEngineHas refuses the features, listed in n, that f's engine lacks.
func (p *parser) checkEngineHas(f *File, n *yaml.Node) {
	for _, lacked := range engineCalled(f.Database.Engine).lacks {
		if f.Has(Feature(lacked)) {
			p.errorf(n, "engine %s has no %s feature; remove it", f.Database.Engine, lacked)
		}
	}
}
