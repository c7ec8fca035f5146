package mysql

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/plain"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

var _ store.ParkingInbox[*sql.Tx] = inbox{}

func (in inbox) HeldKeys(ctx context.Context, consumer string, keys []store.KeyHash) (held []store.KeyHash, err error) {
	hashes := store.Convert(keys, func(key store.KeyHash) int64 { return int64(key) })
	err = read(ctx, in.db, func(t txn) error {
		first, err := firstLetters(ctx, t, consumer, hashes, 1)
		held = store.Convert(first, func(row query.FirstLettersRow) store.KeyHash { return store.KeyHash(row.KeyHash) })
		return err
	})
	return held, err
}

func firstLetters(ctx context.Context, t txn, consumer string, keys []int64, limit int) ([]query.FirstLettersRow, error) {
	return queryEach(ctx, t.db, (*query.Queries).FirstLetters, keys, func(key int64) query.FirstLettersParams {
		return query.FirstLettersParams{Consumer: consumer, KeyHash: key, Limit: int32(limit)}
	})
}

func (in inbox) Park(ctx context.Context, consumer string, letters []store.NewLetter) error {
	// Keys are locked in one order. A new one is due when its first letter is.
	byKey := slices.SortedStableFunc(slices.Values(letters), func(a, b store.NewLetter) int { return cmp.Compare(a.KeyHash, b.KeyHash) })
	return write(ctx, in.db, func(t txn) error {
		if _, err := execEach(ctx, t.db, (*query.Queries).HoldInboxKey, byKey, func(l store.NewLetter) query.HoldInboxKeyParams {
			return query.HoldInboxKeyParams{Consumer: consumer, KeyHash: int64(l.KeyHash), DueAt: unlessDead(t.after(l.Failure.Delay), l.Failure.Dead)}
		}); err != nil {
			return err
		}
		fresh, err := withoutRepeats(ctx, t, consumer, letters)
		if err != nil {
			return err
		}
		_, err = execEach(ctx, t.db, (*query.Queries).ParkLetter, fresh, func(l store.NewLetter) query.ParkLetterParams {
			row := query.ParkLetterParams{
				Consumer: consumer, KeyHash: int64(l.KeyHash), ParkedAt: t.now, NextAttemptAt: t.after(l.Failure.Delay),
				Tries: l.Failure.Tries, Attempts: l.Failure.Attempts, Dead: l.Failure.Dead, LastError: l.Failure.Error,
				Source: l.Source, ID: l.ID, Type: l.Type, Key: l.Key, Fingerprint: l.Fingerprint[:],
				Headers: l.Headers, Envelope: l.Envelope, Payload: l.Payload, Size: len(l.Payload),
			}
			if row.Tries > 0 {
				row.FailedAt = t.now
			}
			return row
		})
		return err
	})
}

func unlessDead(due instant, dead bool) instant {
	if dead {
		return 0
	}
	return due
}

// withoutRepeats also leaves out what has been handled, since a receipt could expire while its repeat waited.
func withoutRepeats(ctx context.Context, t txn, consumer string, letters []store.NewLetter) ([]store.NewLetter, error) {
	rows, err := queryEach(ctx, t.db, (*query.Queries).FindFingerprint, letters, func(l store.NewLetter) query.FindFingerprintParams {
		return query.FindFingerprintParams{Fingerprint: l.Fingerprint[:], Consumer: consumer, KeyHash: int64(l.KeyHash)}
	})
	if err != nil {
		return nil, err
	}
	parked := make(map[string]bool, len(rows))
	for _, fingerprint := range rows {
		parked[string(fingerprint)] = true
	}
	found, err := queryEach(ctx, t.db, (*query.Queries).FindReceipt, letters, func(l store.NewLetter) query.FindReceiptParams {
		return query.FindReceiptParams{Consumer: consumer, Source: l.Source, ID: l.ID}
	})
	receipts := make(map[store.EventRef]query.FindReceiptRow, len(found))
	for _, row := range found {
		receipts[store.EventRef{Source: row.Source, ID: row.ID}] = row
	}
	return slices.DeleteFunc(slices.Clone(letters), func(l store.NewLetter) bool {
		r, handled := receipts[store.EventRef{Source: l.Source, ID: l.ID}]
		repeat := handled && l.PayloadHash != nil && (r.Type != l.Type || bytes.Equal(r.PayloadHash, l.PayloadHash))
		return parked[string(l.Fingerprint[:])] || repeat && !l.Failure.Dead
	}), err
}

func (in inbox) NextTurn(ctx context.Context, consumer string, lease time.Duration, limit store.Limit) (turn store.Turn, found bool, err error) {
	err = write(ctx, in.db, func(t txn) error {
		due, err := t.LockDueInboxKey(ctx, query.LockDueInboxKeyParams{Consumer: consumer, DueAt: t.now})
		if found = len(due) > 0; !found {
			return err
		}
		if _, err := t.ScheduleInboxKey(ctx, query.ScheduleInboxKeyParams{Consumer: consumer, KeyHash: due[0], DueAt: t.after(lease)}); err != nil {
			return err
		}
		turn = store.Turn{KeyHash: store.KeyHash(due[0]), Now: plain.TimeAt(t.now)}
		turn.Rows, err = dueLetters(ctx, t, consumer, due[0], limit)
		return err
	})
	return turn, found && err == nil, err
}

func dueLetters(ctx context.Context, t txn, consumer string, key int64, limit store.Limit) ([]store.ParkedLetter, error) {
	first, err := firstLetters(ctx, t, consumer, []int64{key}, limit.Rows)
	if err != nil {
		return nil, err
	}
	through := query.LoadLettersParams{Consumer: consumer, KeyHash: key}
	for _, row := range first {
		if row.Dead || row.NextAttemptAt > t.now || limit.Bytes <= 0 {
			break
		}
		through.Seq, limit.Bytes = row.Seq, limit.Bytes-row.Size
	}
	rows, err := t.LoadLetters(ctx, through)
	return store.Convert(rows, func(r query.LoadLettersRow) store.ParkedLetter {
		return store.ParkedLetter{
			Seq: r.Seq, LastError: r.LastError,
			Letter: store.Letter{
				KeyHash: store.KeyHash(key), Source: r.Source, ID: r.ID, Type: r.Type, Key: r.Key, Envelope: r.Envelope, Payload: r.Payload,
			},
			History: store.History{Tries: r.Tries, Attempts: r.Attempts, FailedAt: plain.TimeAt(r.FailedAt)},
		}
	}), err
}

func (in inbox) Unpark(ctx context.Context, consumer string, key store.KeyHash, seqs []int64) (store.InboxTx[*sql.Tx], error) {
	tx, err := in.begin(ctx)
	if err != nil {
		return nil, err
	}
	deleted, err := execEach(ctx, tx.conn, (*query.Queries).DeleteLetter, seqs, func(seq int64) query.DeleteLetterParams {
		return query.DeleteLetterParams{Consumer: consumer, KeyHash: int64(key), Seq: seq}
	})
	if err == nil && deleted < len(seqs) || isContention(err) {
		err = store.ErrUnparked
	}
	if err != nil {
		tx.Rollback(ctx)
		return nil, err
	}
	return tx, nil
}

func (in inbox) EndTurn(ctx context.Context, consumer string, key store.KeyHash, f *store.Failure) error {
	return changeKeys(ctx, in.db, consumer, []int64{int64(key)}, func(t txn) error {
		if f == nil {
			return nil
		}
		// A row that is locked is in the hands of an operator, or of a process whose turn came later.
		tries, err := t.TryLockLetter(ctx, query.TryLockLetterParams{Consumer: consumer, KeyHash: int64(key), Seq: f.Seq})
		if len(tries) == 0 || tries[0] != f.Tries-1 {
			return err
		}
		return t.FailLetter(ctx, query.FailLetterParams{
			Consumer: consumer, KeyHash: int64(key), Seq: f.Seq,
			Tries: f.Tries, Attempts: f.Attempts, Dead: f.Dead, LastError: f.Error, FailedAt: t.now, NextAttemptAt: t.after(f.Delay),
		})
	})
}

// changeKeys runs change, and then schedules each key by its first row, or lets it go if it
// has none. The keys are locked last: change may wait for a handler, and Park must not.
func changeKeys(ctx context.Context, db *sql.DB, consumer string, keys []int64, change func(txn) error) error {
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	return write(ctx, db, func(t txn) error {
		if err := change(t); err != nil {
			return err
		}
		locked, err := queryEach(ctx, t.db, (*query.Queries).LockInboxKey, keys, func(key int64) query.LockInboxKeyParams {
			return query.LockInboxKeyParams{Consumer: consumer, KeyHash: key}
		})
		if err != nil {
			return err
		}
		first, err := firstLetters(ctx, t, consumer, locked, 1)
		if err != nil {
			return err
		}
		held := make(map[int64]bool, len(first))
		if _, err := execEach(ctx, t.db, (*query.Queries).ScheduleInboxKey, first, func(row query.FirstLettersRow) query.ScheduleInboxKeyParams {
			held[row.KeyHash] = true
			return query.ScheduleInboxKeyParams{Consumer: consumer, KeyHash: row.KeyHash, DueAt: unlessDead(max(row.NextAttemptAt, t.now), row.Dead)}
		}); err != nil {
			return err
		}
		emptied := slices.DeleteFunc(locked, func(key int64) bool { return held[key] })
		_, err = execEach(ctx, t.db, (*query.Queries).ReleaseInboxKey, emptied, func(key int64) query.ReleaseInboxKeyParams {
			return query.ReleaseInboxKeyParams{Consumer: consumer, KeyHash: key}
		})
		return err
	})
}
