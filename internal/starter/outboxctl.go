package starter

import (
	"bytes"
	_ "embed"
	"go/format"
	"maps"
	"slices"
	"text/template"
)

//go:embed outboxctl.go.tmpl
var outboxctlText string

var outboxctl = template.Must(template.New("outboxctl").Parse(outboxctlText))

// DefaultDatabase is PostgreSQL on pgx.
const DefaultDatabase = "postgres"

// A database is how the first files differ for an engine or a driver.
type database struct {
	YAML string
	// Driver is database/sql's name for it, or empty for a pgx pool.
	Driver, DriverPackage string
}

var databases = map[string]database{
	DefaultDatabase: {"{engine: postgres}", "", ""},
	"database/sql":  {"{engine: postgres, driver: database/sql}", "pgx", "github.com/jackc/pgx/v5/stdlib"},
	"mysql":         {"{engine: mysql}", "mysql", "github.com/go-sql-driver/mysql"},
	"sqlite":        {"{engine: sqlite}", "sqlite", "modernc.org/sqlite"},
}

// Databases lists the names that [Write] takes.
func Databases() []string { return slices.Sorted(maps.Keys(databases)) }

// Outboxctl returns the source of the operator's command for the output at importPath.
func Outboxctl(importPath, databaseName string) ([]byte, error) {
	var source bytes.Buffer
	if err := outboxctl.Execute(&source, struct {
		database
		Output string
	}{databases[databaseName], importPath}); err != nil {
		return nil, err
	}
	return format.Source(source.Bytes())
}
