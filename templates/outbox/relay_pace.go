package outbox

import (
	"context"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

const (
	busyPoll = 5 * time.Millisecond
	// A stream can announce a commit just before it is visible.
	announcedPoll = time.Millisecond
	// quietAfter is the silence after which a poll is a probe, and not a read.
	quietAfter = 100 * time.Millisecond
	// streamProbe is the wait between the probes that keep a stream honest.
	streamProbe = 5 * time.Second
	// safetyLeases is how many leases pass before a read that nothing has called for.
	safetyLeases = 5
	// leastRest is the shortest sleep that timers keep to.
	leastRest = 2 * time.Millisecond
)

// pace is what a reader needs to decide when to read.
type pace struct {
	activeAt  time.Time     // when a read last found a row, or the stream last spoke
	found     bool          // by the last read
	hurried   bool          // the read is for a commit that is known of
	inspectBy time.Time     // when an inspection that was put off is due, or zero
	restOwed  time.Duration // how much longer reads have taken than the waits between them
	mark      store.Mark    // from before the last read
	unread    store.Set     // what the last read left
	// settled means that the mark has no open writer, and is newer than all the
	// stream's news. So whatever the stream has announced has been read.
	settled  bool
	streamed <-chan struct{} // is replaced whenever the stream has news
	// unannounced is the stream's channel, if a probe has seen a change before it did.
	unannounced <-chan struct{}
}

// news is taken before a read, and tells of what that read may have missed.
type news struct {
	committed, streamed <-chan struct{}
	streaming           bool
}

func (r *Relay) listen() news {
	n := news{committed: r.commits.Next(), streamed: r.stream.changes.Next()}
	state, _ := r.Stream()
	n.streaming = state == Streaming
	return n
}

func (r *reader) foundRows() {
	r.activeAt, r.found, r.settled = time.Now(), true, false
	if r.inspectBy.IsZero() {
		r.inspectBy = r.inspectedAt.Add(inspectInterval) // the rows may have left holes
	}
	if r.unannounced != nil {
		r.relay.stream.expect(r.unannounced)
		r.unannounced = nil
	}
}

// idle waits for a reason to read again.
func (r *reader) idle(n news, readTook time.Duration) {
	since := time.Now()
	if r.streamed != n.streamed {
		r.streamed, r.activeAt, r.settled, r.mark = n.streamed, since, false, store.Mark{}
	}
	deadline := r.nextDuty(since)
	least := max(busyPoll, readTook)
	if n.streaming && !r.found {
		least = max(announcedPoll, readTook)
	}
	r.found, r.hurried, r.unannounced = false, false, nil
	for {
		select {
		case <-r.ctx.Done():
		case <-r.wakeReader:
		case <-n.committed:
			r.hurry(readTook - time.Since(since))
		case <-n.streamed:
			r.hurry(readTook - time.Since(since))
		case <-time.After(min(r.pollWait(n, least), time.Until(deadline))):
			if time.Now().Before(deadline) && r.unchanged(n) {
				continue
			}
		}
		return
	}
}

// nextDuty is when the reader has work even if no event comes.
func (r *reader) nextDuty(now time.Time) time.Time {
	at := now.Add(max(safetyLeases*r.relay.opts.Lease, r.relay.opts.PollInterval))
	if !r.inspectBy.IsZero() && r.inspectBy.Before(at) {
		at = r.inspectBy
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.dueAt.IsZero() && r.parkedRoom().Rows > 0 && r.dueAt.Before(at) {
		at = r.dueAt
	}
	return at
}

// pollWait grows with the silence.
func (r *reader) pollWait(n news, least time.Duration) time.Duration {
	silence, longest := time.Since(r.activeAt), r.relay.opts.PollInterval
	switch {
	case !n.streaming:
		return min(max(silence/8, least), longest)
	case r.settled:
		return max(streamProbe, longest)
	}
	return min(max(silence, least), longest)
}

// unchanged reports whether a probe shows that a read would find nothing.
func (r *reader) unchanged(n news) bool {
	prober, ok := r.relay.log.(store.Prober)
	if !ok || time.Since(r.activeAt) < quietAfter {
		return false
	}
	last, trusted := r.mark, n.streaming && r.settled
	if err := r.relay.call(r.ctx, func(ctx context.Context) (err error) {
		r.mark, err = prober.Probe(ctx, last, r.unread)
		return err
	}); err != nil {
		r.mark, r.settled = store.Mark{}, false
		return false // the read reports what is wrong
	}
	r.settled = r.mark.Open == ""
	if r.mark != last && trusted {
		r.unannounced = n.streamed
	}
	return r.mark == last
}

// hurry lets a read follow a commit at once, unless commits are keeping the
// database reading for more than half of the time.
func (r *reader) hurry(overtime time.Duration) {
	r.hurried = true
	if r.restOwed = max(r.restOwed+overtime, 0); r.restOwed >= leastRest {
		sleep(r.ctx, r.restOwed)
		r.restOwed = 0
	}
}
