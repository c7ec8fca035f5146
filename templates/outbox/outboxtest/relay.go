package outboxtest

import (
	"testing"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox"
)

// Outbox is the outbox in a test's database, which no other test may use at the same time.
type Outbox struct {
	// Patience is how long Drain and Await go on while nothing is delivered. New sets it to 20 s.
	Patience time.Duration

	tb  testing.TB
	ops *outbox.Admin
}

// New returns the outbox that ops looks at.
func New(tb testing.TB, ops *outbox.Admin) *Outbox {
	return &Outbox{Patience: 20 * time.Second, tb: tb, ops: ops}
}

func (o *Outbox) check(err error) {
	o.tb.Helper()
	if err != nil {
		o.tb.Fatalf("outboxtest: %v", err)
	}
}

func (o *Outbox) status() outbox.Status {
	o.tb.Helper()
	status, err := o.ops.Status(o.tb.Context())
	o.check(err)
	return status
}
