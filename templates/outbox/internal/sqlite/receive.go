package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqlite/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqltx"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

type inbox struct{ db *sql.DB }

// NewInbox returns the inbox in db.
func NewInbox(db *sql.DB) store.Inbox[*sql.Tx] { return inbox{db} }

func (in inbox) CheckSchema(ctx context.Context) error { return checkSchema(ctx, in.db) }

func (in inbox) Begin(ctx context.Context) (store.InboxTx[*sql.Tx], error) {
	tx, err := in.begin(ctx)
	if err != nil {
		return nil, err
	}
	return tx, nil
}

func (in inbox) begin(ctx context.Context) (*inboxTx, error) {
	tx, err := begin(ctx, in.db, ordinary)
	if err != nil {
		return nil, err
	}
	statements := prepareIn(tx.Tx)
	return &inboxTx{held: sqltx.Hold(ctx, tx.conn, tx.Tx), tx: tx, statements: statements, q: query.New(statements)}, nil
}

func (in inbox) Prune(ctx context.Context, consumer string, age time.Duration, limit int) (int, error) {
	var deleted int64
	err := write(ctx, in.db, ordinary, func(q *query.Queries, now instant) (err error) {
		deleted, err = q.PruneReceipts(ctx, query.PruneReceiptsParams{Consumer: consumer, Cutoff: now - age.Microseconds(), MaxRows: int64(limit)})
		return err
	})
	return int(deleted), err
}

// An inboxTx has the write lock, so a claim needs no row until its handler runs.
// SQLite cannot refuse a handler's own COMMIT, and that must not save the receipts
// of the events that are still to come.
type inboxTx struct {
	held       *sqltx.Held
	tx         writeTx
	statements prepared
	q          *query.Queries
	unwritten  []query.WriteReceiptParams
}

func (t *inboxTx) Claim(ctx context.Context, consumer string, receipts []store.Receipt) (map[store.EventRef]store.Receipt, error) {
	earlier, at := make(map[store.EventRef]store.Receipt), now()
	for _, r := range receipts {
		switch row, err := t.q.FindReceipt(ctx, query.FindReceiptParams{ID: r.ID, Source: r.Source, Consumer: consumer}); {
		case err == nil:
			earlier[r.EventRef] = store.Receipt{EventRef: r.EventRef, Type: row.Type, Hash: row.PayloadHash}
		case errors.Is(err, sql.ErrNoRows):
			t.unwritten = append(t.unwritten, query.WriteReceiptParams{
				ID: r.ID, Source: r.Source, Consumer: consumer, Type: r.Type, PayloadHash: r.Hash, ProcessedAt: at,
			})
		default:
			return nil, err
		}
	}
	return earlier, nil
}

func (t *inboxTx) writeReceipts(ctx context.Context, most int) error {
	for ; most > 0 && len(t.unwritten) > 0; most-- {
		if err := t.q.WriteReceipt(ctx, t.unwritten[0]); err != nil {
			return err
		}
		t.unwritten = t.unwritten[1:]
	}
	return nil
}

func (t *inboxTx) Lend(handler func(*sql.Tx) error) error {
	ctx := context.Background() // the transaction has its own
	if err := t.writeReceipts(ctx, 1); err != nil {
		return err
	}
	if _, err := t.statements.ExecContext(ctx, "SAVEPOINT receiver"); err != nil {
		return err
	}
	if err := t.held.Lend(handler); err != nil {
		return err
	}
	// The savepoint has gone if a statement ended the transaction, or made SQLite roll it back.
	_, err := t.statements.ExecContext(ctx, "RELEASE receiver")
	if err != nil && strings.Contains(err.Error(), "no such savepoint") {
		return store.ErrTxEnded
	}
	return err
}

func (t *inboxTx) Commit(ctx context.Context) error {
	defer t.tx.end()
	if err := t.writeReceipts(ctx, len(t.unwritten)); err != nil {
		return err
	}
	return t.tx.Commit()
}

func (t *inboxTx) Rollback(context.Context) { t.tx.end() }
