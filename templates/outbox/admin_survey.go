package outbox

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// A survey is the state of the destinations at the start of a call.
type survey struct {
	store.Survey
	// names has the destinations that the YAML file declares or the database knows.
	names []string
	// consumers is set by surveyAll, under the names that operators use.
	consumers parkingConsumers
}

func (a *Admin) survey(ctx context.Context) (survey, error) {
	if a.db == nil {
		return survey{}, invalidf("this service has no destinations")
	}
	found, err := a.db.Survey(ctx)
	if err != nil {
		if schemaErr := a.schema.CheckSchema(ctx); errors.Is(schemaErr, store.ErrNotMigrated) {
			err = schemaErr
		}
		return survey{}, err
	}
	names := a.Destinations()
	for _, c := range found.Cursors {
		names = append(names, c.Destination)
	}
	slices.Sort(names)
	return survey{Survey: found, names: slices.Compact(names)}, nil
}

// pick returns the destination or consumer called name, or all if name is empty.
func (s survey) pick(name string) ([]string, error) {
	if name == "" {
		return s.allNames(), nil
	}
	return []string{name}, s.check(name)
}

func (s survey) check(name string) error {
	switch {
	case name == "":
		return invalidf("name a destination: %s", strings.Join(s.allNames(), ", "))
	case !slices.Contains(s.allNames(), name):
		return invalidf("there is no destination %q, only %s", name, strings.Join(s.allNames(), ", "))
	}
	return nil
}

// cursors returns a destination's cursors. One that no relay has ever served has everything to do.
func (s survey) cursors(destination string) []store.Cursor {
	var cursors []store.Cursor
	for _, c := range s.Cursors {
		if c.Destination == destination {
			cursors = append(cursors, c.Cursor)
		}
	}
	if cursors == nil {
		return []store.Cursor{{Lanes: store.AllLanes, Todo: store.Everything()}}
	}
	return cursors
}

func (s survey) everServed(destination string) bool {
	return slices.ContainsFunc(s.Cursors, func(c store.DestinationCursor) bool { return c.Destination == destination })
}

func (s survey) relays(destination string) []store.LivingRelay {
	return slices.DeleteFunc(slices.Clone(s.Relays), func(r store.LivingRelay) bool { return r.Destination != destination })
}

func (s survey) pause(destination string) *Pause {
	for _, p := range s.Pauses {
		if p.Destination == destination {
			return &Pause{By: p.Operator, Reason: p.Reason, Since: p.Since.UTC()}
		}
	}
	return nil
}
