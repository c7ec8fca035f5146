// Package ledger compares what writers committed with what receivers applied. It shares no code
// with the runtime, and reads none of its tables.
package ledger

import (
	"errors"
	"fmt"
	"strings"
)

// NoKey is the key of the events that are not ordered.
const NoKey = -1

// Event identifies an event by what its payload says.
type Event struct {
	Key int64
	// Seq counts a key's events, under the lock of its row. A rollback gives its numbers back.
	Seq int64
	// Nonce is random, and tells an event that was rolled back from the one that took its number.
	Nonce int64
}

// Book is the history of one destination.
type Book struct {
	Committed []Event
	// Discarded may be missing from Applied, since an operator gave them up.
	Discarded []Event
	// Applied is in the order in which the handlers ran.
	Applied []Event
}

// Verdict is what a Book comes to.
type Verdict struct {
	Committed, Applied, Discarded int

	Lost       []Event // committed, and neither applied nor discarded
	Phantom    []Event // applied, but not committed for this destination
	OutOfOrder []Event // applied after a later event of its key
	Twice      []Event // applied again
}

// Check finds the broken promises.
func (b Book) Check() Verdict {
	v := Verdict{Committed: len(b.Committed), Applied: len(b.Applied)}
	applied := make(map[Event]bool, len(b.Committed))
	for _, e := range b.Committed {
		applied[e] = false
	}
	reached := make(map[int64]int64)
	for _, e := range b.Applied {
		before, committed := applied[e]
		switch {
		case !committed:
			v.Phantom = append(v.Phantom, e)
			continue
		case before:
			v.Twice = append(v.Twice, e)
		case e.Key != NoKey && e.Seq < reached[e.Key]:
			v.OutOfOrder = append(v.OutOfOrder, e)
		default:
			reached[e.Key] = e.Seq
		}
		applied[e] = true
	}
	discarded := make(map[Event]bool, len(b.Discarded))
	for _, e := range b.Discarded {
		discarded[e] = true
	}
	for _, e := range b.Committed {
		switch {
		case applied[e]:
		case discarded[e]:
			v.Discarded++
		default:
			v.Lost = append(v.Lost, e)
		}
	}
	return v
}

// Err is nil if no promise was broken. Otherwise it names the first few events of each kind.
func (v Verdict) Err() error {
	const examples = 5
	var broken []string
	note := func(kind string, events []Event) {
		if len(events) > 0 {
			broken = append(broken, fmt.Sprintf("%d %s, such as %+v", len(events), kind, events[:min(len(events), examples)]))
		}
	}
	note("lost", v.Lost)
	note("phantom", v.Phantom)
	note("out of order", v.OutOfOrder)
	note("applied twice", v.Twice)
	if len(broken) == 0 {
		return nil
	}
	return errors.New(strings.Join(broken, "; "))
}
