package sqlite

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/plain"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqlite/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

var _ store.ParkingInbox[*sql.Tx] = inbox{}

func (in inbox) HeldKeys(ctx context.Context, consumer string, keys []store.KeyHash) (held []store.KeyHash, _ error) {
	asked, err := json.Marshal(keys)
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	rows, err := query.New(in.db).HeldInboxKeys(ctx, query.HeldInboxKeysParams{Consumer: consumer, KeyHashes: string(asked)})
	for _, key := range rows {
		held = append(held, store.KeyHash(key))
	}
	return held, err
}

// Park does wait for a handler, as every write does.
func (in inbox) Park(ctx context.Context, consumer string, letters []store.NewLetter) error {
	return write(ctx, in.db, ordinary, func(q *query.Queries, now instant) error {
		for _, l := range letters {
			if err := parkLetter(ctx, q, consumer, l, now); err != nil {
				return err
			}
		}
		return nil
	})
}

func parkLetter(ctx context.Context, q *query.Queries, consumer string, l store.NewLetter, now instant) error {
	f := l.Failure
	if !f.Dead && l.PayloadHash != nil { // a repeat is left out, since its receipt could expire while it waited
		receipt, err := q.FindReceipt(ctx, query.FindReceiptParams{ID: l.ID, Source: l.Source, Consumer: consumer})
		if !errors.Is(err, sql.ErrNoRows) && (err != nil || receipt.Type != l.Type || bytes.Equal(receipt.PayloadHash, l.PayloadHash)) {
			return err
		}
	}
	params := query.ParkLetterParams{
		Consumer: consumer, KeyHash: int64(l.KeyHash), ParkedAt: now, NextAttemptAt: now + f.Delay.Microseconds(),
		Tries: int64(f.Tries), Attempts: int64(f.Attempts), Dead: f.Dead, LastError: f.Error, Fingerprint: l.Fingerprint[:],
		Source: l.Source, ID: l.ID, Type: l.Type, Key: l.Key, Headers: string(l.Headers), Envelope: l.Envelope, Payload: l.Payload,
	}
	if f.Tries > 0 {
		params.FailedAt = now
	}
	if err := q.ParkLetter(ctx, params); err != nil {
		return err
	}
	return q.ScheduleInboxKey(ctx, query.ScheduleInboxKeyParams{Consumer: consumer, KeyHash: params.KeyHash, Now: now})
}

func (in inbox) NextTurn(ctx context.Context, consumer string, lease time.Duration, limit store.Limit) (turn store.Turn, found bool, err error) {
	// Mostly no key is due, and a look takes no lock.
	if _, err = query.New(in.db).DueInboxKey(ctx, query.DueInboxKeyParams{Consumer: consumer, Now: now()}); err == nil {
		err = write(ctx, in.db, ordinary, func(q *query.Queries, now instant) error {
			key, err := q.DueInboxKey(ctx, query.DueInboxKeyParams{Consumer: consumer, Now: now})
			if err != nil {
				return err
			}
			turn = store.Turn{KeyHash: store.KeyHash(key), Now: plain.TimeAt(now)}
			if turn.Rows, err = dueLetters(ctx, q, query.NextLetterParams{Consumer: consumer, KeyHash: key}, limit, now); err != nil {
				return err
			}
			return q.LeaseInboxKey(ctx, query.LeaseInboxKeyParams{Consumer: consumer, KeyHash: key, DueAt: now + lease.Microseconds()})
		})
	}
	if errors.Is(err, sql.ErrNoRows) {
		return turn, false, nil
	}
	return turn, err == nil, err
}

func dueLetters(ctx context.Context, q *query.Queries, after query.NextLetterParams, limit store.Limit, now instant) (rows []store.ParkedLetter, _ error) {
	for len(rows) < limit.Rows && limit.Bytes > 0 {
		r, err := q.NextLetter(ctx, after)
		if errors.Is(err, sql.ErrNoRows) || r.Dead || r.NextAttemptAt > now {
			break
		} else if err != nil {
			return nil, err
		}
		rows = append(rows, store.ParkedLetter{
			Seq: r.Seq, LastError: r.LastError,
			Letter: store.Letter{
				KeyHash: store.KeyHash(after.KeyHash), Source: r.Source, ID: r.ID, Type: r.Type, Key: r.Key, Envelope: r.Envelope, Payload: r.Payload,
			},
			History: store.History{Tries: int(r.Tries), Attempts: int(r.Attempts), FailedAt: plain.TimeAt(r.FailedAt)},
		})
		after.Seq, limit.Bytes = r.Seq, limit.Bytes-len(r.Payload)
	}
	return rows, nil
}

func (in inbox) Unpark(ctx context.Context, consumer string, key store.KeyHash, seqs []int64) (store.InboxTx[*sql.Tx], error) {
	tx, err := in.begin(ctx)
	if err != nil {
		return nil, err
	}
	found, err := tx.q.CountRun(ctx, query.CountRunParams{Consumer: consumer, KeyHash: int64(key), FirstSeq: seqs[0], LastSeq: seqs[len(seqs)-1]})
	if err != nil || int(found) != len(seqs) {
		tx.Rollback(ctx)
		return nil, cmp.Or(err, store.ErrUnparked)
	}
	return unparkingTx{tx, seqs}, nil
}

// An unparkingTx deletes its rows last, where no handler's COMMIT can lose them.
type unparkingTx struct {
	*inboxTx
	seqs []int64
}

func (t unparkingTx) Commit(ctx context.Context) error {
	defer t.tx.end()
	for _, seq := range t.seqs {
		if err := t.q.DeleteLetter(ctx, seq); err != nil {
			return err
		}
	}
	return t.inboxTx.Commit(ctx)
}

func (in inbox) EndTurn(ctx context.Context, consumer string, key store.KeyHash, f *store.Failure) error {
	return write(ctx, in.db, ordinary, func(q *query.Queries, now instant) error {
		if f != nil {
			if err := q.FailLetter(ctx, query.FailLetterParams{
				Seq: f.Seq, EarlierTries: int64(f.Tries - 1), Attempts: int64(f.Attempts), Dead: f.Dead, LastError: f.Error,
				Now: now, NextAttemptAt: now + f.Delay.Microseconds(),
			}); err != nil {
				return err
			}
		}
		return reschedule(ctx, q, consumer, key, now)
	})
}

// reschedule makes a key due when its first row is.
func reschedule(ctx context.Context, q *query.Queries, consumer string, key store.KeyHash, now instant) error {
	if err := q.UnscheduleInboxKey(ctx, query.UnscheduleInboxKeyParams{Consumer: consumer, KeyHash: int64(key)}); err != nil {
		return err
	}
	return q.ScheduleInboxKey(ctx, query.ScheduleInboxKeyParams{Consumer: consumer, KeyHash: int64(key), Now: now})
}
