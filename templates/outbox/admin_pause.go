package outbox

import (
	"context"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// PauseOutcome is what the relays have made of a pause or a resumption.
type PauseOutcome struct {
	// Relays counts the living ones that serve the destination.
	Relays int `json:"relays"`
	// Unconfirmed names those of them that had not confirmed when the wait ended.
	Unconfirmed []string `json:"unconfirmed,omitempty"`
}

// Pause stops all sends to a destination until [Admin.Resume], through restarts
// too. It returns once every relay has confirmed that it has no send in flight.
// Events go on being emitted, and spend no attempts.
func (a *Admin) Pause(ctx context.Context, destination string, c Change) (PauseOutcome, error) {
	return a.setPause(ctx, store.Pause, destination, c)
}

// Resume ends a pause.
func (a *Admin) Resume(ctx context.Context, destination string, c Change) (PauseOutcome, error) {
	return a.setPause(ctx, store.Resume, destination, c)
}

func (a *Admin) setPause(ctx context.Context, action store.Action, destination string, c Change) (outcome PauseOutcome, err error) {
	act, err := c.act(action, destination)
	if err != nil {
		return outcome, err
	}
	s, err := a.survey(ctx)
	if err != nil {
		return outcome, err
	}
	if err := s.check(destination); err != nil || c.DryRun {
		return PauseOutcome{Relays: len(s.relays(destination))}, err
	}
	if err := a.db.Record(ctx, act); err != nil {
		return outcome, err
	}
	err = c.await(ctx, func() (int, bool, error) {
		s, err := a.survey(ctx)
		relays := s.relays(destination)
		outcome = PauseOutcome{Relays: len(relays)}
		for _, r := range relays {
			if r.Halted != (action == store.Pause) {
				outcome.Unconfirmed = append(outcome.Unconfirmed, r.Name)
			}
		}
		return len(outcome.Unconfirmed), len(outcome.Unconfirmed) == 0, err
	})
	return outcome, err
}
