package outbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/wake"
)

// Elsewhere stands for a destination that another process serves.
var Elsewhere Sink = elsewhere{}

type elsewhere struct{}

func (elsewhere) Send(context.Context, Message) error {
	return Unavailable(errors.New("outbox.Elsewhere accepts nothing"))
}

// A Relay carries committed events to their destinations. Run as many as you
// like, in any number of processes: they share the work, and take over from
// one another.
type Relay struct {
	log      store.Log
	source   string
	opts     RelayOptions
	commits  *wake.Signal
	stream   stream
	couriers []*courier
	running  atomic.Bool
}

type destination struct {
	name  string // in the YAML file and the database
	field string // in Destinations
	sink  Sink
}

func newRelay(log store.Log, source string, destinations []destination, opts RelayOptions) (*Relay, error) {
	opts, err := opts.resolve()
	if err != nil {
		return nil, fmt.Errorf("outbox: RelayOptions.%w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Policies)) {
		if !slices.ContainsFunc(destinations, func(d destination) bool { return d.name == name }) {
			return nil, fmt.Errorf("outbox: RelayOptions.Policies names %q, which is not a destination", name)
		}
	}
	// The suffix keeps a restarted process from passing for its former self.
	opts.Name += "-" + rand.Text()[:8]
	r := &Relay{log: log, source: source, opts: opts, commits: &wake.Commits}
	for _, d := range destinations {
		if isNil(d.sink) {
			return nil, fmt.Errorf("outbox: Destinations.%s is nil; give it a Sink, or outbox.Elsewhere if another process serves it", d.field)
		}
		if _, skip := d.sink.(elsewhere); !skip {
			r.couriers = append(r.couriers, newCourier(r, d))
		}
	}
	if len(r.couriers) == 0 {
		return nil, errors.New("outbox: every destination is outbox.Elsewhere, so this relay would have nothing to do")
	}
	return r, nil
}

// Run delivers events and prunes old ones until ctx ends. Then it finishes the
// sends in flight, hands its work to the other relays, and returns nil. It
// outlasts failures of the database and of destinations, and reports them in
// the log and in [Relay.Health]. It fails only at the start, if the database
// lacks a migration, has unsafe settings or holds another service's log, or the
// relay is running already.
func (r *Relay) Run(ctx context.Context) error {
	if !r.running.CompareAndSwap(false, true) {
		return errors.New("outbox: the relay is running already")
	}
	defer r.running.Store(false)
	if err := r.awaitSchema(ctx); err != nil || ctx.Err() != nil {
		return err
	}
	var tasks sync.WaitGroup
	for _, c := range r.couriers {
		tasks.Go(func() { c.run(ctx) })
	}
	tasks.Go(func() { r.retain(ctx) })
	tasks.Go(func() { r.follow(ctx) })
	tasks.Wait()
	return nil
}

func (r *Relay) awaitSchema(ctx context.Context) error {
	for {
		err := r.call(ctx, r.log.CheckSchema)
		if err == nil {
			err = r.call(ctx, func(ctx context.Context) error { return r.log.Claim(ctx, r.source) })
		}
		switch {
		case errors.Is(err, store.ErrForeignLog):
			return err
		case errors.Is(err, store.ErrNotMigrated) || errors.Is(err, store.ErrSettings):
			return fmt.Errorf("outbox: %w", err)
		case err == nil || ctx.Err() != nil:
			return nil
		}
		r.opts.Logger.Warn("outbox: waiting for the database", slog.Any("error", err))
		sleep(ctx, time.Second)
	}
}

// Destinations returns the names of those that this relay serves: all but the ones left to [Elsewhere].
func (r *Relay) Destinations() []string {
	names := make([]string, len(r.couriers))
	for i, c := range r.couriers {
		names[i] = c.name
	}
	return names
}

// Health returns nil while the relay is making the progress that it should.
// Otherwise it says why not: the relay is not running, it cannot use the
// database, a destination is down, or a send ignores its timeout. It does no
// I/O. Dead events do not count, since they wait for a person, not the relay.
func (r *Relay) Health() error {
	if !r.running.Load() {
		return errors.New("outbox: the relay is not running")
	}
	var problems []error
	for _, c := range r.couriers {
		if err := c.health(); err != nil {
			problems = append(problems, fmt.Errorf("outbox: destination %s: %w", c.name, err))
		}
	}
	return errors.Join(problems...)
}

// call bounds one use of the database, whose connection may have gone silent.
func (r *Relay) call(ctx context.Context, use func(context.Context) error) error {
	return within(ctx, max(r.opts.Lease, defaultLease), use)
}

func within(ctx context.Context, limit time.Duration, use func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return use(ctx)
}
