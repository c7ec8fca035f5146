package outbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// prunePasses allows for a pass that gives way to a relay's own pruning.
const prunePasses = 3

// Pruned is what pruning came to.
type Pruned struct {
	// Deleted counts the events that went, or in a dry run those that may go.
	Deleted int64 `json:"deleted"`
	// Kept counts the old events that stay: a destination has not got past them,
	// they mark how far one has read, or their day's partition has not expired.
	Kept int64 `json:"kept"`
}

// Prune deletes the events older than olderThan that every destination has
// finished with, as the relays do by themselves after their Retention.
func (a *Admin) Prune(ctx context.Context, olderThan time.Duration, c Change) (Pruned, error) {
	act, err := c.act(store.Prune, "")
	if olderThan < 0 {
		err = invalidf("the age is %v, and must not be negative", olderThan)
	}
	if err != nil {
		return Pruned{}, err
	}
	s, err := a.survey(ctx)
	if err != nil {
		return Pruned{}, err
	}
	cutoff := s.Now.Add(-olderThan)
	found, err := a.countOld(ctx, s, cutoff, c.Progress)
	if err != nil || c.DryRun {
		return found, err
	}
	act.Detail = fmt.Sprintf("older than %v", olderThan)
	if err := a.db.Record(ctx, act); err != nil {
		return Pruned{}, err
	}
	left := found
	for pass := 0; pass < prunePasses && left.Deleted > 0; pass++ {
		if err := a.prunePass(ctx, s, olderThan, c.Progress); err != nil {
			return Pruned{}, err
		}
		if left, err = a.countOld(ctx, s, cutoff, c.Progress); err != nil {
			return Pruned{}, err
		}
	}
	kept := left.Deleted + left.Kept
	return Pruned{Deleted: max(found.Deleted+found.Kept-kept, 0), Kept: kept}, nil
}

// horizon is the position below which every cursor has finished.
func (s survey) horizon() int64 {
	var firsts []int64
	for _, c := range s.Cursors {
		firsts = append(firsts, c.Todo[0].From, c.Witness.Position)
	}
	if firsts == nil {
		return 0
	}
	return slices.Min(firsts)
}

func (a *Admin) countOld(ctx context.Context, s survey, cutoff time.Time, progress reporter) (old Pruned, err error) {
	w := walk{within: store.Range{From: 1, To: s.horizon()}, step: "counting finished events", progress: progress}
	if err := a.tally(ctx, w, cutoff, func(group store.RouteCount) {
		if slices.ContainsFunc(group.Routes, func(route string) bool { return !s.everServed(route) }) {
			old.Kept += int64(group.Count)
		} else {
			old.Deleted += int64(group.Count)
		}
	}); err != nil {
		return old, err
	}
	w.within, w.step = store.Range{From: w.within.To, To: store.End}, "counting unfinished events"
	err = a.tally(ctx, w, cutoff, func(group store.RouteCount) { old.Kept += int64(group.Count) })
	return old, err
}

func (a *Admin) prunePass(ctx context.Context, s survey, olderThan time.Duration, progress reporter) error {
	log, err := a.db.Extent(ctx, store.Range{From: 1, To: s.horizon()})
	for after := int64(0); err == nil; {
		started := time.Now()
		if after, err = a.db.Prune(ctx, olderThan, after); err != nil || after == 0 {
			break
		}
		progress.report("pruning", min(after, log.To)-log.From, log.To-log.From)
		// Resting as long as the batch took leaves the database to its real work.
		sleep(ctx, time.Since(started))
		err = ctx.Err()
	}
	return err
}
