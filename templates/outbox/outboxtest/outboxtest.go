// Package outboxtest helps to test a service that emits or receives events. It works on
// the service's own test database, and waits for what happens, so that tests need not sleep.
package outboxtest

import (
	"encoding/json"
	"testing"
)

// Event is a payload type of package events, or of an imported contract.
type Event interface {
	// EventType is the event's name on the wire.
	EventType() string
	// EventKey is what the event is ordered by, or empty.
	EventKey() string
	// Validate reports the first way in which the event breaks its contract.
	Validate() error
}

func encode(tb testing.TB, e Event) []byte {
	tb.Helper()
	data, err := json.Marshal(e)
	if err != nil {
		tb.Fatalf("outboxtest: %s: %v", e.EventType(), err)
	}
	return data
}
