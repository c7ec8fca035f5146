package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/postgres/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

var _ store.ParkingInbox[pgx.Tx] = inbox{}

// parkingTx commits synchronously, since the broker forgets what has been parked.
// Its tables swing between empty and huge, so it keeps no plans. The timeout frees
// the keys of a process that freezes.
var parkingTx = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
SET LOCAL enable_sort = off; SET LOCAL jit = off; SET LOCAL idle_in_transaction_session_timeout = '10s';
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`}

func (in inbox) HeldKeys(ctx context.Context, consumer string, keys []store.KeyHash) ([]store.KeyHash, error) {
	rows, err := query.New(in.db).HeldInboxKeys(ctx, query.HeldInboxKeysParams{Consumer: consumer, KeyHashes: hashColumn(keys)})
	return store.Convert(rows, func(key int64) store.KeyHash { return store.KeyHash(key) }), err
}

func (in inbox) Park(ctx context.Context, consumer string, letters []store.NewLetter) error {
	c := query.ParkLettersParams{Consumer: consumer}
	for _, l := range letters {
		c.KeyHashes = append(c.KeyHashes, int64(l.KeyHash))
		c.Delays = append(c.Delays, l.Failure.Delay.Seconds())
		c.Tries = append(c.Tries, int32(l.Failure.Tries))
		c.Attempts = append(c.Attempts, int32(l.Failure.Attempts))
		c.Dead = append(c.Dead, l.Failure.Dead)
		c.LastErrors = append(c.LastErrors, l.Failure.Error)
		c.Sources = append(c.Sources, l.Source)
		c.Ids = append(c.Ids, l.ID)
		c.Types = append(c.Types, l.Type)
		c.Keys = append(c.Keys, l.Key)
		c.Headers = append(c.Headers, string(l.Headers))
		c.Fingerprints = append(c.Fingerprints, l.Fingerprint[:])
		c.PayloadHashes = append(c.PayloadHashes, l.PayloadHash)
		c.Envelopes = append(c.Envelopes, l.Envelope)
		c.Payloads = append(c.Payloads, l.Payload)
	}
	return pgx.BeginTxFunc(ctx, in.db, parkingTx, func(tx pgx.Tx) error {
		q := query.New(tx)
		err := q.HoldInboxKeys(ctx, query.HoldInboxKeysParams{Consumer: consumer, KeyHashes: c.KeyHashes, Dead: c.Dead, Delays: c.Delays})
		if err != nil {
			return err
		}
		return q.ParkLetters(ctx, c)
	})
}

func (in inbox) NextTurn(ctx context.Context, consumer string, lease time.Duration, limit store.Limit) (turn store.Turn, found bool, err error) {
	err = pgx.BeginTxFunc(ctx, in.db, parkingTx, func(tx pgx.Tx) error {
		q := query.New(tx)
		key, err := q.LeaseInboxKey(ctx, query.LeaseInboxKeyParams{Consumer: consumer, LeaseSeconds: lease.Seconds()})
		if err != nil {
			return err
		}
		turn = store.Turn{KeyHash: store.KeyHash(key.KeyHash), Now: key.Now}
		rows, err := q.DueLetters(ctx, query.DueLettersParams{
			Consumer: consumer, KeyHash: key.KeyHash, MaxRows: int32(limit.Rows), MaxBytes: int64(limit.Bytes),
		})
		for _, r := range rows {
			turn.Rows = append(turn.Rows, store.ParkedLetter{
				Seq: r.Seq, LastError: r.LastError,
				Letter: store.Letter{
					KeyHash: turn.KeyHash, Source: r.Source, ID: r.ID, Type: r.Type, Key: r.Key, Envelope: r.Envelope, Payload: r.Payload,
				},
				History: store.History{Tries: int(r.Tries), Attempts: int(r.Attempts), FailedAt: timeOrZero(r.FailedAt)},
			})
		}
		return err
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return turn, false, nil
	}
	return turn, err == nil, err
}

func (in inbox) Unpark(ctx context.Context, consumer string, key store.KeyHash, seqs []int64) (store.InboxTx[pgx.Tx], error) {
	tx, err := in.db.BeginTx(ctx, handlerTx)
	if err != nil {
		return nil, err
	}
	deleted, err := query.New(tx).UnparkLetters(ctx, query.UnparkLettersParams{
		Consumer: consumer, KeyHash: int64(key), FirstSeq: seqs[0], LastSeq: seqs[len(seqs)-1],
	})
	if err == nil && int(deleted) != len(seqs) || errors.Is(markContention(err), store.ErrInboxContended) {
		err = store.ErrUnparked
	}
	if err != nil {
		inboxTx{tx}.Rollback(ctx)
		return nil, err
	}
	return inboxTx{tx}, nil
}

func (in inbox) EndTurn(ctx context.Context, consumer string, key store.KeyHash, f *store.Failure) error {
	return changeKeys(ctx, in.db, consumer, []int64{int64(key)}, func(q *query.Queries) error {
		if f == nil {
			return nil
		}
		return q.FailLetter(ctx, query.FailLetterParams{
			Consumer: consumer, KeyHash: int64(key), Seq: f.Seq,
			EarlierTries: int32(f.Tries - 1), Attempts: int32(f.Attempts), Dead: f.Dead, LastError: f.Error, Delay: f.Delay.Seconds(),
		})
	})
}

// changeKeys runs change, and then schedules each key by its first row. The keys
// are locked last: change may wait for a handler, and Park must not.
func changeKeys(ctx context.Context, db DB, consumer string, keys []int64, change func(*query.Queries) error) error {
	return pgx.BeginTxFunc(ctx, db, parkingTx, func(tx pgx.Tx) error {
		q := query.New(tx)
		if err := change(q); err != nil {
			return err
		}
		locked, err := q.LockInboxKeys(ctx, query.LockInboxKeysParams{Consumer: consumer, KeyHashes: keys})
		if err != nil {
			return err
		}
		return q.ScheduleInboxKeys(ctx, query.ScheduleInboxKeysParams{Consumer: consumer, KeyHashes: locked})
	})
}
