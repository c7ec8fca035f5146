package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/postgres/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// heldBytes is about where a round trip stops being worth saving.
const heldBytes = 64 << 10

// InTx is pgx.BeginFunc, except that the events emitted after fn's last
// statement share a round trip with the COMMIT.
func InTx(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	return pgx.BeginFunc(ctx, holder{conn}, fn)
}

type holder struct{ conn *pgxpool.Conn }

func (h holder) Begin(ctx context.Context) (pgx.Tx, error) {
	tx, err := h.conn.Begin(ctx)
	return &holdingTx{Tx: tx, ctx: ctx}, err
}

// A holdingTx holds events back until it is next used, so its statements and
// savepoints see just what they would see in a plain transaction.
type holdingTx struct {
	pgx.Tx
	ctx context.Context // for the methods that take none

	held  []store.NewEvent
	bytes int
	// shared means that the caller has a handle that bypasses this one.
	shared bool
	// ended is why nothing more may run: the transaction is over, or it has lost
	// events that Emit had accepted, and so must never commit.
	ended error
}

// Append implements [store.Appender].
func (t *holdingTx) Append(ctx context.Context, events []store.NewEvent) error {
	bytes := t.bytes
	for _, e := range events {
		bytes += e.Size()
	}
	// An Emit that is bound to fail does so now, as in a plain transaction.
	if t.ended == nil && !t.shared && bytes <= heldBytes && ctx.Err() == nil && t.ready() {
		t.held, t.bytes = append(t.held, events...), bytes
		return nil
	}
	return appender{query.New(t)}.Append(ctx, events)
}

func (t *holdingTx) ready() bool {
	conn := t.Tx.Conn().PgConn()
	return conn.TxStatus() == 'T' && !conn.IsBusy() && !conn.IsClosed()
}

// write sends the held events, and any further statements, in one round trip.
func (t *holdingTx) write(ctx context.Context, further ...string) error {
	var writes batcher
	err := NewAppender(&writes).Append(ctx, t.held)
	for _, sql := range further {
		writes.batch.Queue(sql)
	}
	t.held, t.bytes = nil, 0
	return cmp.Or(err, markUnmigrated(t.Tx.SendBatch(ctx, &writes.batch).Close()))
}

// flush comes before every other use of the transaction.
func (t *holdingTx) flush(ctx context.Context) error {
	if len(t.held) > 0 {
		if ctx.Err() != nil {
			ctx = t.ctx // the caller has given up on its next statement, not on the events
		}
		if err := t.write(ctx); err != nil {
			t.ended = fmt.Errorf("outbox: emit: %w", err)
		}
	}
	return t.ended
}

func (t *holdingTx) Commit(ctx context.Context) error {
	if t.ended != nil {
		return t.ended
	}
	if len(t.held) == 0 {
		t.ended = pgx.ErrTxClosed
		return t.Tx.Commit(ctx)
	}
	// The server skips the COMMIT if the write before it fails.
	if err := t.write(ctx, "COMMIT"); err != nil {
		_ = t.Rollback(ctx)
		return err
	}
	t.ended = pgx.ErrTxClosed
	return nil
}

func (t *holdingTx) Rollback(ctx context.Context) error {
	if errors.Is(t.ended, pgx.ErrTxClosed) {
		return pgx.ErrTxClosed
	}
	t.held, t.ended = nil, pgx.ErrTxClosed
	return t.Tx.Rollback(ctx)
}

func (t *holdingTx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	if err := t.flush(ctx); err != nil {
		return pgconn.CommandTag{}, err
	}
	return t.Tx.Exec(ctx, sql, args...)
}

func (t *holdingTx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	if err := t.flush(ctx); err != nil {
		return failedRows{err: err}, err
	}
	return t.Tx.Query(ctx, sql, args...)
}

func (t *holdingTx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	if err := t.flush(ctx); err != nil {
		return failedRows{err: err}
	}
	return t.Tx.QueryRow(ctx, sql, args...)
}

func (t *holdingTx) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	if err := t.flush(ctx); err != nil {
		return failedBatch{err: err}
	}
	return t.Tx.SendBatch(ctx, batch)
}

func (t *holdingTx) CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error) {
	if err := t.flush(ctx); err != nil {
		return 0, err
	}
	return t.Tx.CopyFrom(ctx, table, columns, rows)
}

func (t *holdingTx) Prepare(ctx context.Context, name, sql string) (*pgconn.StatementDescription, error) {
	if err := t.flush(ctx); err != nil {
		return nil, err
	}
	return t.Tx.Prepare(ctx, name, sql)
}

func (t *holdingTx) Begin(ctx context.Context) (pgx.Tx, error) {
	if err := t.share(ctx); err != nil {
		return nil, err
	}
	return t.Tx.Begin(ctx)
}

func (t *holdingTx) Conn() *pgx.Conn {
	_ = t.share(t.ctx) // Commit reports it
	return t.Tx.Conn()
}

func (t *holdingTx) LargeObjects() pgx.LargeObjects {
	_ = t.share(t.ctx) // Commit reports it
	return t.Tx.LargeObjects()
}

func (t *holdingTx) share(ctx context.Context) error {
	t.shared = true
	return t.flush(ctx)
}

// A batcher queues statements in place of running them.
type batcher struct {
	query.DBTX // only Exec is called
	batch      pgx.Batch
}

func (b *batcher) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	b.batch.Queue(sql, args...)
	return pgconn.CommandTag{}, nil
}
