// Package consume is the loop that every broker's consumer runs. It hands
// records to a sink, reports the ones that were accepted, and retries the rest
// in each key's order. It never gives up on a record.
package consume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox"
)

const (
	firstBackoff   = 100 * time.Millisecond
	longestBackoff = 10 * time.Second
)

// Options are the settings that all consumers share.
type Options struct {
	// Concurrency is how many batches the sink has at once.
	Concurrency int
	// Timeout bounds the handling of one batch.
	Timeout time.Duration
	// Logger gets the failures that are retried.
	Logger *slog.Logger
}

// Checked returns o with its defaults, or what is wrong with it or with sink.
func (o Options) Checked(sink outbox.Sink) (Options, error) {
	o.Concurrency = cmp.Or(o.Concurrency, 4) // the size of pgx's smallest default pool
	o.Timeout = cmp.Or(o.Timeout, 30*time.Second)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	switch {
	case sink == nil:
		return o, errors.New("a consumer needs a sink, such as a receiver")
	case o.Concurrency < 0:
		return o, fmt.Errorf("ConsumerConfig.Concurrency is %d, and must not be negative", o.Concurrency)
	case o.Timeout < 0:
		return o, fmt.Errorf("ConsumerConfig.Timeout is %v, and must not be negative", o.Timeout)
	}
	return o, nil
}

// A Loop is a running consumer's sink, which its queues share.
type Loop struct {
	opts     Options
	sink     outbox.Sink
	parker   outbox.ParkingSink // the same sink, if it parks
	maxBatch int
	slots    chan struct{} // one for each send in flight
}

// Start turns on the sink's parking, if it has any, until stop is called.
func Start(ctx context.Context, sink outbox.Sink, opts Options) (loop *Loop, stop func()) {
	stop = func() {}
	if receiver, ok := sink.(interface {
		Consume(context.Context) (outbox.ParkingSink, func())
	}); ok {
		sink, stop = receiver.Consume(ctx)
	}
	loop = &Loop{opts: opts, sink: sink, maxBatch: 1, slots: make(chan struct{}, opts.Concurrency)}
	loop.parker, _ = sink.(outbox.ParkingSink)
	if batcher, ok := sink.(outbox.BatchSink); ok {
		loop.maxBatch = max(batcher.MaxBatch(), 1)
	}
	return loop, stop
}

// Prefetch is how many records keep the sink busy.
func (l *Loop) Prefetch() int { return max(2*l.opts.Concurrency*l.maxBatch, 100) }

// send returns one result for each record, whatever the sink does. An unreadable record comes alone.
func (l *Loop) send(ctx context.Context, messages []outbox.Message, unreadable *Unreadable) (results []error) {
	ctx, cancel := context.WithTimeout(ctx, l.opts.Timeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			results = slices.Repeat([]error{fmt.Errorf("panic: %v\n%s", cause, debug.Stack())}, len(messages))
		}
	}()
	batcher, batches := l.sink.(outbox.BatchSink)
	switch {
	case unreadable != nil && l.parker != nil:
		return []error{l.parker.Reject(ctx, unreadable.Origin, messages[0].Key, unreadable.Body, unreadable.Cause)}
	case unreadable != nil:
		return []error{fmt.Errorf("%s is no event, and only a receiver can set it aside: %w", unreadable.Origin, unreadable.Cause)}
	case !batches || len(messages) == 1:
		return []error{l.sink.Send(ctx, messages[0])}
	}
	if results = batcher.SendBatch(ctx, messages); len(results) != len(messages) {
		return slices.Repeat([]error{fmt.Errorf("SendBatch gave %d results for %d messages", len(results), len(messages))}, len(messages))
	}
	return results
}

// Backoff is the wait after a number of failures in a row.
func Backoff(failures int) time.Duration {
	wait := min(firstBackoff<<min(max(failures-1, 0), 10), longestBackoff)
	return wait - rand.N(wait/4)
}

// Sleep waits, and reports whether ctx is still live.
func Sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
	return ctx.Err() == nil
}
