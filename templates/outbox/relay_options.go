package outbox

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"
)

const (
	defaultLease             = 6 * time.Second
	shortestLease            = 100 * time.Millisecond
	largestWindow            = 1_000_000
	defaultWindow            = 10_000
	defaultPoll              = 200 * time.Millisecond
	defaultEventRetention    = 7 * 24 * time.Hour
	defaultReceiverRetention = 30 * 24 * time.Hour
)

// RelayOptions configures a [Relay]. The zero value is safe for production.
type RelayOptions struct {
	// Name identifies this relay in logs and as the owner of lanes. A random
	// suffix is added. The default is the host's name.
	Name string
	// Logger gets failed sends, dead events and trouble with the database. The
	// default is [slog.Default].
	Logger *slog.Logger

	// Policy applies to every destination.
	Policy Policy
	// Policies overrides Policy for single destinations, by their names in the
	// YAML file. A field left at zero keeps the value from Policy.
	Policies map[string]Policy

	// Window is how many events of one destination may be read but not yet
	// recorded as done, and so the most that are sent again after a crash. The
	// default is 10,000. A small window costs a commit for every few events.
	Window int
	// PollInterval is the longest wait between two reads, reached when no events
	// come. While they flow, reads are 5 ms apart. The default is 200 ms.
	PollInterval time.Duration
	// Waker replaces polling while its stream is open. The feature cdc has one.
	Waker Waker
	// Lease is how long the other relays wait before they take over from one
	// that has gone silent. The default is 6 s. No value can lose an event.
	Lease time.Duration

	// Retention is how long an event is kept, counted from its emission. An event
	// that some destination has not finished with is kept regardless. The default
	// is 7 days.
	Retention time.Duration
	// DeleteDelivered deletes an event as soon as every destination has finished
	// with it, in place of Retention.
	DeleteDelivered bool
	// ReceiverRetention is how long the receivers remember an event's id. A
	// Retention or a retry schedule that is longer is refused, since a repeat
	// could then take effect, and it stands in for a [Policy.IdempotencyWindow]
	// that is not set. The default is 30 days, as it is for receivers.
	ReceiverRetention time.Duration
}

// resolve fills in the defaults. Its errors begin with the name of a field.
func (o RelayOptions) resolve() (RelayOptions, error) {
	if !o.DeleteDelivered {
		o.Retention = cmp.Or(o.Retention, defaultEventRetention)
	}
	host, _ := os.Hostname() // only a label
	o.Name = cmp.Or(o.Name, host, "relay")
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.Window = cmp.Or(o.Window, defaultWindow)
	o.PollInterval = cmp.Or(o.PollInterval, defaultPoll)
	o.Lease = cmp.Or(o.Lease, defaultLease)
	o.ReceiverRetention = cmp.Or(o.ReceiverRetention, defaultReceiverRetention)
	o.Policy = o.Policy.over(defaultPolicy)

	problem := cmp.Or(
		hasUnit("PollInterval", o.PollInterval),
		hasUnit("Retention", o.Retention),
		require(o.Window > 0 && o.Window <= largestWindow, "Window is %d, and must be from 1 to %d", o.Window, largestWindow),
		require(o.PollInterval > 0, "PollInterval is %v, and must be positive", o.PollInterval),
		require(o.Lease >= shortestLease, "Lease is %v, and must be at least %v", o.Lease, shortestLease),
		require(o.Retention == 0 || !o.DeleteDelivered, "Retention cannot be set together with DeleteDelivered"),
		require(o.Retention >= 0, "Retention is %v, and must be positive", o.Retention),
		require(o.Retention <= o.ReceiverRetention,
			"Retention (%v) is longer than ReceiverRetention (%v), so a repeat could outlive its dedup row; lengthen the receivers' retention and say so here",
			o.Retention, o.ReceiverRetention),
		o.Policy.check("Policy", o),
	)
	for _, name := range slices.Sorted(maps.Keys(o.Policies)) {
		problem = cmp.Or(problem, o.policyOf(name).check(fmt.Sprintf("Policies[%q]", name), o))
	}
	return o, problem
}

func (o RelayOptions) policyOf(destination string) Policy {
	return o.Policies[destination].over(o.Policy)
}
