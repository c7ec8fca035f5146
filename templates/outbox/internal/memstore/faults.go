package memstore

import (
	"context"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// Replica is a database as it was at one moment.
type Replica struct{ tables tables }

// Replicate copies what has been committed so far.
func (db *DB) Replicate() Replica {
	db.mu.Lock()
	defer db.mu.Unlock()
	return Replica{db.clone()}
}

// FailOver puts the replica in the database's place, and aborts the open
// transactions. The sequence goes on from where the replica has it, plus skip.
func (db *DB) FailOver(to Replica, skip int64) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.tables, db.open = to.tables.clone(), nil
	db.drawn += skip
	db.histories++
}

// Truncate empties the log and restarts its sequence, leaving the cursors as
// they are. It aborts the open transactions.
func (db *DB) Truncate() {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.events, db.drawn, db.open = nil, 0, nil
	db.histories++
}

// Unfence makes a lease the current one for its lanes, whoever has taken them since.
func (db *DB) Unfence(lease store.Lease) {
	db.mu.Lock()
	defer db.mu.Unlock()
	lanes := db.lanes[lease.Destination]
	for i := range lease.Lanes.All() {
		lanes[i].owner, lanes[i].version = lease.Relay, lease.Version
		db.lanes[lease.Destination] = lanes
	}
}

// Link is a connection to a log, with the faults of a network.
type Link struct {
	store.Log
	// Carry is handed every call. It may wait, and may run the call, now or later
	// or never. If it returns an error, that is all that the caller learns.
	Carry func(ctx context.Context, call func() error) error
}

func carry[T any](ctx context.Context, l Link, call func(context.Context) (T, error)) (T, error) {
	var result, none T
	if err := l.Carry(ctx, func() (err error) {
		result, err = call(ctx)
		return err
	}); err != nil {
		return none, err
	}
	return result, nil
}

// CheckSchema implements [store.Log].
func (l Link) CheckSchema(ctx context.Context) error {
	return l.Carry(ctx, func() error { return l.Log.CheckSchema(ctx) })
}

// Heartbeat implements [store.Log].
func (l Link) Heartbeat(ctx context.Context, lease store.Lease) (store.Roster, error) {
	return carry(ctx, l, func(ctx context.Context) (store.Roster, error) { return l.Log.Heartbeat(ctx, lease) })
}

// Acquire implements [store.Log].
func (l Link) Acquire(ctx context.Context, lease store.Lease, want store.Lanes) ([]store.Cursor, error) {
	return carry(ctx, l, func(ctx context.Context) ([]store.Cursor, error) { return l.Log.Acquire(ctx, lease, want) })
}

// Checkpoint implements [store.Log].
func (l Link) Checkpoint(ctx context.Context, lease store.Lease, progress store.Progress) error {
	return l.Carry(ctx, func() error { return l.Log.Checkpoint(ctx, lease, progress) })
}

// Read implements [store.Log].
func (l Link) Read(ctx context.Context, request store.ReadRequest) (store.Page, error) {
	return carry(ctx, l, func(ctx context.Context) (store.Page, error) { return l.Log.Read(ctx, request) })
}

// Writers implements [store.Log].
func (l Link) Writers(ctx context.Context) (store.Writers, error) {
	return carry(ctx, l, l.Log.Writers)
}

// Held implements [store.Log].
func (l Link) Held(ctx context.Context, destination string, lanes store.Lanes) (store.Held, error) {
	return carry(ctx, l, func(ctx context.Context) (store.Held, error) { return l.Log.Held(ctx, destination, lanes) })
}

// Due implements [store.Log].
func (l Link) Due(ctx context.Context, request store.DueRequest) (store.Due, error) {
	return carry(ctx, l, func(ctx context.Context) (store.Due, error) { return l.Log.Due(ctx, request) })
}

// Prune implements [store.Log].
func (l Link) Prune(ctx context.Context, keep time.Duration, after int64) (int64, error) {
	return carry(ctx, l, func(ctx context.Context) (int64, error) { return l.Log.Prune(ctx, keep, after) })
}

// Probe implements [store.Prober]. A log that is none always seems to have changed.
func (l Link) Probe(ctx context.Context, last store.Mark, unread store.Set) (store.Mark, error) {
	prober, ok := l.Log.(store.Prober)
	if !ok {
		return store.Mark{Head: time.Now().String()}, nil
	}
	return carry(ctx, l, func(ctx context.Context) (store.Mark, error) { return prober.Probe(ctx, last, unread) })
}
