package outboxtest

import (
	"slices"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox"
)

const (
	// mostEvents is the most that [outbox.Admin.Find] returns.
	mostEvents = 10_000
	// lookBack is how long before a step an event may have been emitted, if the step commits it.
	lookBack = time.Minute
)

// Committed returns the events that any process commits while step runs.
// It reads them from the database, so those that were rolled back are not among them.
func (o *Outbox) Committed(step func()) Emitted {
	o.tb.Helper()
	since := o.horizon()
	before := make(map[string]int)
	for _, e := range o.logged(since) {
		before[e.ID]++
	}
	step()
	emitted := Emitted{tb: o.tb}
	for _, e := range o.logged(since) {
		if before[e.ID]--; before[e.ID] < 0 {
			emitted.Events = append(emitted.Events, e)
		}
	}
	return emitted
}

// horizon lies before the events of transactions that are still open, since an event has the time
// of its Emit. In a log too busy for that, it only allows for a coarse clock.
func (o *Outbox) horizon() time.Time {
	o.tb.Helper()
	now := o.status().Time
	recent, err := o.ops.Find(o.tb.Context(), outbox.Filter{Since: now.Add(-lookBack)}, outbox.FindOptions{Limit: mostEvents / 10})
	if o.check(err); recent.More {
		return now.Truncate(time.Second)
	}
	return now.Add(-lookBack)
}

// logged leaves out replays, and the messages that consumers have parked.
func (o *Outbox) logged(since time.Time) (events []outbox.Emission) {
	o.tb.Helper()
	found, err := o.ops.Find(o.tb.Context(), outbox.Filter{Since: since}, outbox.FindOptions{Limit: mostEvents})
	o.check(err)
	if found.More {
		o.tb.Fatalf("outboxtest: Committed takes up to %d events and 32 MiB; use Record for more", mostEvents)
	}
	declared := o.ops.Destinations()
	for _, e := range found.Events {
		var to []string
		for _, d := range e.Deliveries {
			if slices.Contains(declared, d.Destination) {
				to = append(to, d.Destination)
			}
		}
		if e.ReplayOf.IsZero() && (len(to) > 0 || len(e.Deliveries) == 0) {
			events = append(events, outbox.Emission{ID: e.ID, Type: e.Type, Key: e.Key, Headers: e.Headers, Data: e.Payload, Destinations: to})
		}
	}
	return events
}
