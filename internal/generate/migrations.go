package generate

import (
	"path/filepath"
	"time"

	"github.com/outboxgen/outboxgen/internal/migrations"
	"github.com/outboxgen/outboxgen/internal/output"
)

// planMigrations adds the files that the user's own migration tool lacks.
func (p *Project) planMigrations(plan *output.Plan, files output.Files) error {
	db := p.File.Database
	if db.Migrations.Dir == "" {
		return nil
	}
	dir := filepath.Join(filepath.Dir(p.Version.Name), filepath.FromSlash(db.Migrations.Dir))
	return migrations.Plan(plan, files, db, dir, time.Now())
}
