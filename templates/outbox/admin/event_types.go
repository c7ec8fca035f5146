package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/outboxgen/outboxgen/templates/outbox"
)

const shownTypes = 5

// doubtTypes has a line for each of the types that may be mistyped. They are searched for
// all the same, since the log may have a retired type, and a consumer may have parked any.
func doubtTypes(ops *outbox.Admin, types []string) (doubts []string) {
	if len(types) == 0 {
		return nil
	}
	known := ops.Types()
	for _, name := range types {
		if len(known) > 0 && len(doubts) < shownTypes && !slices.Contains(known, name) {
			doubts = append(doubts, fmt.Sprintf("No destination takes the type %.255q. The nearest that one takes: %s.", name, strings.Join(nearest(name, known), ", ")))
		}
	}
	return doubts
}

// nearest prefers the names that have the most pairs of letters in common with name.
func nearest(name string, known []string) []string {
	name = strings.ToLower(fmt.Sprintf("%.255s", name))
	shared := make(map[string]int, len(known))
	for _, other := range known {
		lowered := strings.ToLower(other)
		for i := range len(name) - 1 {
			if strings.Contains(lowered, name[i:i+2]) {
				shared[other]++
			}
		}
	}
	ranked := slices.SortedStableFunc(slices.Values(known), func(a, b string) int { return cmp.Compare(shared[b], shared[a]) })
	return ranked[:min(len(ranked), shownTypes)]
}
