package outbox

import (
	"context"
	"fmt"
)

// sendAs hands m to one method of a custom destination's sender.
func sendAs[E any](ctx context.Context, m Message, send func(context.Context, E, Meta) error) error {
	event, err := decode[E](m)
	if err != nil {
		return err
	}
	return send(ctx, event, m.Meta())
}

// unknownType answers an event that a newer binary emitted. It must neither be
// skipped nor die: it waits, with its key, for this binary to be replaced.
func unknownType(m Message) error {
	return RetryAfter(unsentError{fmt.Errorf("this binary has no sender for %q; the event waits for an upgrade", m.Type)}, 0)
}
