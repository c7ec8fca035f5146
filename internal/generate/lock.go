package generate

import (
	"bytes"

	"github.com/outboxgen/outboxgen/internal/contract"
	"github.com/outboxgen/outboxgen/internal/lockfile"
	"github.com/outboxgen/outboxgen/internal/output"
)

// PlanLock adds the lock file to plan. Its history comes from the file or git ref
// against or, if that is empty, from the main branch.
func (p *Project) PlanLock(plan *output.Plan, against string) (err error) {
	var base *contract.Base
	if against == "" {
		base = p.Version.Merged()
	} else if base, err = p.Version.Against(against); err != nil {
		return err
	}
	if conflict := p.Version.DatabaseConflict(base); conflict != "" {
		plan.Conflicts = append(plan.Conflicts, conflict)
		return nil
	}
	want, err := p.Version.NextLock(base).Bytes()
	if err != nil {
		return err
	}
	// Contents are compared as they are read, so that line ends do not count.
	have, err := p.Version.Lock.Bytes()
	switch name := lockfile.Name(p.Version.Name); {
	case err != nil:
		return err
	case p.Version.Lock.Version == 0:
		plan.AddFirst(name, output.Missing, want)
	case !bytes.Equal(have, want):
		plan.AddFirst(name, output.Outdated, want)
	}
	return nil
}
