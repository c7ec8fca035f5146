package outbox

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// A Receiver hands events to a consumer's handler, and commits each event's
// effect once however often it arrives. It is safe for concurrent use, and has
// nothing to start or stop.
type Receiver struct {
	opts     ReceiverOptions
	sources  []string
	consumer applier // for a broker's messages
	direct   applier // for those given to Send and SendBatch
	pruner   *inboxPruner

	mu     sync.Mutex
	counts ReceiverStats
}

// An applier commits the effects of all the messages, or of none.
type applier interface {
	apply(ctx context.Context, batch []Message) (ReceiverStats, error)
}

var _ BatchSink = (*Receiver)(nil)

// An effect is a handler bound to its decoded event.
type effect[Tx any] func(context.Context, Tx) error

// handleAs binds m to one method of a consumer's handler.
func handleAs[Tx, E any](m Message, handle func(context.Context, Tx, E, Meta) error) (effect[Tx], error) {
	event, err := decode[E](m)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, tx Tx) error { return handle(ctx, tx, event, m.Meta()) }, nil
}

// newReceiver takes a route that returns nil, nil for a type that the consumer
// is not subscribed to.
func newReceiver[Tx any](inbox store.Inbox[Tx], name string, sources []string, opts ReceiverOptions, route func(Message) (effect[Tx], error)) (*Receiver, error) {
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("outbox: %w", err)
	}
	opts.Logger = opts.Logger.With("consumer", name)
	consumer := &inboxConsumer[Tx]{name: name, inbox: inbox, route: route, dropped: unsubscribedLog{log: opts.Logger}}
	pruner := &inboxPruner{log: opts.Logger, prune: func(ctx context.Context, limit int) (int, error) {
		return inbox.Prune(ctx, name, opts.Retention, limit)
	}}
	slices.Sort(sources)
	sources = slices.Compact(sources)
	return &Receiver{opts: opts, sources: sources, consumer: consumer, direct: addressee[Tx]{consumer, sources}, pruner: pruner}, nil
}

// Send returns nil once m's effect is committed, by this call or an earlier one.
func (r *Receiver) Send(ctx context.Context, m Message) error {
	return r.SendBatch(ctx, []Message{m})[0]
}

// Sources lists the sources whose events the consumer is subscribed to.
func (r *Receiver) Sources() []string { return slices.Clone(r.sources) }

// MaxBatch returns [ReceiverOptions.MaxBatch].
func (r *Receiver) MaxBatch() int { return r.opts.MaxBatch }

// SendBatch handles the messages in order, in one transaction. If that fails it
// gives each a transaction of its own, and holds back those that follow a
// failure with the same key.
func (r *Receiver) SendBatch(ctx context.Context, batch []Message) []error {
	return r.deliver(ctx, r.direct, batch)
}

func (r *Receiver) record(ctx context.Context, done ReceiverStats) {
	r.mu.Lock()
	r.counts.add(done)
	r.mu.Unlock()
	if done.Applied > 0 {
		r.pruner.runIfDue(ctx, int(done.Applied))
	}
}
