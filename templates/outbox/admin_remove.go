package outbox

import (
	"cmp"
	"context"
	"fmt"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// Removed is what the removal of a destination came to.
type Removed struct {
	// Undelivered counts the events that the destination will now never get.
	Undelivered int64 `json:"undelivered"`
	// Estimated means that there were too many to count; see [RouteStatus].
	Estimated bool `json:"estimated"`
}

// RemoveDestination forgets a destination that has left the YAML file, and all
// that it had yet to get. Until then its events are never pruned. It needs a
// reason, and refuses while a relay serves the destination. If it is cut short,
// run it again.
func (a *Admin) RemoveDestination(ctx context.Context, destination string, c Change) (Removed, error) {
	act, err := c.act(store.Remove, destination)
	if err := cmp.Or(err, checkText(destination)); err != nil {
		return Removed{}, err
	}
	s, err := a.survey(ctx)
	if err != nil {
		return Removed{}, err
	}
	if _, declared := a.takes[destination]; declared {
		return Removed{}, invalidf("%s is still in the YAML file; take it out and deploy that first, or pause it", destination)
	}
	if relays := s.relays(destination); len(relays) > 0 {
		return Removed{}, invalidf("the relay %s still serves %s; deploy the binary without it first", relays[0].Name, destination)
	}
	route, err := a.leftFor(ctx, s, destination, c.Progress)
	removed := Removed{Undelivered: route.Backlog, Estimated: route.Estimated || route.Capped}
	if err != nil || c.DryRun {
		return removed, err
	}
	act.Detail = fmt.Sprintf("%d undelivered", removed.Undelivered)
	if err := a.db.Record(ctx, act); err != nil {
		return removed, err
	}
	return removed, a.forget(ctx, destination, c.Progress)
}

// leftFor counts a destination's backlog, and fails if nothing knows its name.
func (a *Admin) leftFor(ctx context.Context, s survey, destination string, progress reporter) (RouteStatus, error) {
	route := RouteStatus{Name: destination}
	if !s.everServed(destination) {
		routes, err := a.countRoutes(ctx, progress)
		if route.Backlog = routes[destination]; err == nil && route.Backlog == 0 {
			err = invalidf("the database knows no destination %q", destination)
		}
		return route, err
	}
	log, err := a.db.Extent(ctx, wholeLog)
	if err == nil {
		err = a.count(ctx, s, log.To, &route)
	}
	return route, err
}

// forget deletes the cursors last: without them, the events would count as never read.
func (a *Admin) forget(ctx context.Context, destination string, progress reporter) error {
	if err := a.stretches(ctx, walk{within: wholeLog, step: "taking the route off events", progress: progress}, func(r store.Range) (bool, error) {
		_, err := a.db.Unroute(ctx, destination, r)
		return true, err
	}); err != nil {
		return err
	}
	for total := int64(0); ; {
		deleted, err := a.db.Forget(ctx, destination, adminBatch.Rows)
		if err != nil || deleted == 0 {
			return err
		}
		total += int64(deleted)
		progress.report("deleting parked events", total, 0)
	}
}
