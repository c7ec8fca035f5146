package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// checkExposure refuses an event whose repeat the destination might not recognize.
func (c *courier) checkExposure(exposedAt, now time.Time) error {
	memory := cmp.Or(c.policy.IdempotencyWindow, c.relay.opts.ReceiverRetention)
	if exposedAt.IsZero() || now.Sub(exposedAt) <= memory-c.policy.Timeout {
		return nil
	}
	return Permanent(fmt.Errorf("not sent again: it may have arrived at %s, and the destination forgets an idempotency key after %v",
		exposedAt.UTC().Format(time.RFC3339), memory))
}

// inDoubt reports whether d counts as sent by a relay that left no record. That
// takes in a whole backlog, most of it never sent, so a policy has to ask for it.
func (s *shift) inDoubt(d *delivery) bool {
	return s.policy.IdempotencyWindow > 0 && d.ExposedAt.IsZero() && d.CreatedAt.Before(s.doubt)
}

// mayHaveArrived reports whether a send that failed with err may have had an effect.
func mayHaveArrived(err error) bool {
	return errors.As(err, new(unansweredError)) || !IsUnavailable(err) && !errors.As(err, new(unsentError))
}

// An unsentError is a sink's word that it has not tried.
type unsentError struct{ error }

// An unansweredError comes from a send that left a request unanswered.
type unansweredError struct{ error }

func (e unansweredError) Unwrap() error { return e.error }

// A requestWatch counts the HTTP requests that were written and got no answer.
// net/http repeats one that has an Idempotency-Key when a kept connection breaks,
// so a sink sees only "connection refused" from a server that crashed after
// acting on it.
type requestWatch struct {
	ctx        context.Context // requests count if they are made with it
	unanswered atomic.Int32
}

func watchRequests(ctx context.Context) *requestWatch {
	w := new(requestWatch)
	w.ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteHeaders:         func() { w.unanswered.Add(1) },
		GotFirstResponseByte: func() { w.unanswered.Add(-1) },
	})
	return w
}

func (w *requestWatch) mark(err error) error {
	if w.unanswered.Load() > 0 {
		return unansweredError{err}
	}
	return err
}
