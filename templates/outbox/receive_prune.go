package outbox

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	inboxPruneRows    = 1000
	inboxPruneEvery   = time.Minute
	inboxPruneTimeout = 2 * time.Second
)

// inboxPruner deletes expired receipts on the time of the calls that add new
// ones, so it needs no goroutine, and an inbox that is not pruned is not growing.
type inboxPruner struct {
	prune func(ctx context.Context, limit int) (int, error)
	log   *slog.Logger

	running sync.Mutex
	due     time.Time
}

// runIfDue deletes one batch. It stays due for as long as batches are full.
func (p *inboxPruner) runIfDue(ctx context.Context, added int) {
	if !p.running.TryLock() {
		return
	}
	defer p.running.Unlock()
	if time.Now().Before(p.due) {
		return
	}
	// The caller's acknowledgement is waiting, and must still be in time.
	ctx, cancelPart := partOfTime(ctx, 0.5)
	defer cancelPart()
	ctx, cancel := context.WithTimeout(ctx, inboxPruneTimeout)
	defer cancel()

	limit := max(inboxPruneRows, 2*added)
	deleted, err := p.prune(ctx, limit)
	if err != nil {
		p.log.WarnContext(ctx, "outbox: cannot prune the inbox", "error", err)
	}
	if deleted < limit {
		p.due = time.Now().Add(inboxPruneEvery)
	}
}
