package compat

import (
	"slices"

	"github.com/outboxgen/outboxgen/schema"
)

// CheckWaivers adds a problem for each waiver whose rule cannot be waived.
func CheckWaivers(f *schema.File, problems *schema.Problems) {
	for _, w := range f.Waivers {
		waivable := func(r *Rule) bool { return r.ID == w.Rule && r.Class != Compatible && r != lockIncomplete }
		if w.Rule != "" && !slices.ContainsFunc(Rules, waivable) {
			problems.Addf(w.Pos, "%.80q is not a rule that can be waived; copy the waiver that `outboxgen breaking` prints", w.Rule)
		}
	}
}

// waive marks the findings that a waiver of now covers, and returns the waivers
// that cover none. One that before has too is spent, so it cannot cover a second
// break in the same place.
func waive(findings []Finding, before, now []schema.Waiver) (idle []schema.Waiver) {
	type target struct{ rule, at string }
	type wording struct{ rule, at, reason string }
	spent := make(map[wording]bool)
	for _, w := range before {
		spent[wording{w.Rule, w.At, w.Reason}] = true
	}
	byTarget := make(map[target][]*Finding)
	for i, f := range findings {
		key := target{f.ID, f.At}
		byTarget[key] = append(byTarget[key], &findings[i])
	}
	for _, w := range now {
		if spent[wording{w.Rule, w.At, w.Reason}] {
			continue
		}
		covered := byTarget[target{w.Rule, w.At}]
		for _, f := range covered {
			f.Waiver = &w
		}
		if len(covered) == 0 {
			idle = append(idle, w)
		}
	}
	return idle
}
