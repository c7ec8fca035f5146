package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/outboxgen/outboxgen/generated/outbox"
	"github.com/outboxgen/outboxgen/generated/outbox/events"
	"github.com/outboxgen/outboxgen/internal/pgtest"
)

const loggedSoFar = `SELECT coalesce(string_agg(payload->>'customer_id', ' ' ORDER BY position), '') FROM outbox_events`

// A script uses a transaction at random, and writes down all that it observes.
type script struct {
	ctx      context.Context
	random   *rand.Rand
	conn     *pgx.Conn // kept from an earlier step
	observed []string
}

func (s *script) order() events.OrderCreated {
	return sampleOrder(fmt.Sprint(s.random.IntN(1000)))
}

func (s *script) run(tx pgx.Tx, depth int) error {
	for range s.random.IntN(8) {
		step := s.random.IntN(24)
		seen, err := s.step(tx, step, depth)
		s.observed = append(s.observed, fmt.Sprintf("step %d: %q, %v", step, seen, err))
	}
	if s.random.IntN(5) == 0 {
		return errors.New("undo")
	}
	return nil
}

func (s *script) step(tx pgx.Tx, step, depth int) (seen string, err error) {
	cancelled, cancel := context.WithCancel(s.ctx)
	cancel()
	switch step {
	case 0:
		err = tx.QueryRow(s.ctx, loggedSoFar).Scan(&seen)
	case 1:
		rows, _ := tx.Query(s.ctx, loggedSoFar)
		seen, err = pgx.CollectOneRow(rows, pgx.RowTo[string])
	case 2:
		var batch pgx.Batch
		batch.Queue(loggedSoFar).QueryRow(func(row pgx.Row) error { return row.Scan(&seen) })
		if tx.SendBatch(s.ctx, &batch).Close() != nil {
			seen = "failed"
		}
	case 3:
		_, err = tx.Exec(s.ctx, `SAVEPOINT mine`)
	case 4:
		_, err = tx.Exec(s.ctx, `ROLLBACK TO mine`)
	case 5:
		if depth < 2 {
			err = pgx.BeginFunc(s.ctx, tx, func(savepoint pgx.Tx) error {
				return s.run([]pgx.Tx{savepoint, tx}[s.random.IntN(2)], depth+1)
			})
		}
	case 6:
		s.conn = tx.Conn()
	case 7:
		if s.conn != nil {
			err = s.conn.QueryRow(s.ctx, loggedSoFar).Scan(&seen)
		}
	case 8:
		_, failed := tx.Exec(cancelled, `SELECT 1`)
		seen = fmt.Sprint(failed != nil)
	case 9:
		seen = fmt.Sprint(outbox.EmitOrderCreated(cancelled, tx, s.order()) != nil)
	case 10: // too large to be held back
		order := s.order()
		order.Note = new(strings.Repeat("x", 70_000))
		err = outbox.EmitOrderCreated(s.ctx, tx, order)
	case 11:
		err = outbox.EmitAll(s.ctx, tx, []events.OrderCreated{s.order(), s.order()})
	case 12:
		if s.random.IntN(3) == 0 {
			_, err = tx.Exec(s.ctx, `SELECT 1/0`)
		}
	case 13:
		if depth == 0 && s.random.IntN(3) == 0 {
			s.conn = nil // it is the pool's again
			err = []func(context.Context) error{tx.Commit, tx.Rollback}[s.random.IntN(2)](s.ctx)
		}
	default:
		err = outbox.EmitOrderCreated(s.ctx, tx, s.order())
	}
	return seen, err
}

func TestInTxBehavesLikeAPlainTransaction(t *testing.T) {
	t.Parallel()
	inEveryQueryMode(t, func(t *testing.T, dsn string) {
		ctx, pool := t.Context(), migrated(t, dsn)
		plain := func(ctx context.Context, pool *pgxpool.Pool, fn func(pgx.Tx) error) error {
			return pgx.BeginFunc(ctx, pool, fn)
		}
		observe := func(seed uint64, inTx func(context.Context, *pgxpool.Pool, func(pgx.Tx) error) error) []string {
			execSQL(t, pool, `DELETE FROM outbox_events`)
			s := script{ctx: ctx, random: rand.New(rand.NewPCG(seed, 0))}
			err := inTx(ctx, pool, func(tx pgx.Tx) error { return s.run(tx, 0) })
			return append(s.observed, fmt.Sprint(err), column[string](t, pool, loggedSoFar)[0])
		}
		for seed := range uint64(250) {
			if got, want := observe(seed, outbox.InTx), observe(seed, plain); !slices.Equal(got, want) {
				t.Fatalf("seed %d: InTx saw\n%s\n\nand a plain transaction\n%s", seed, strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		}
	})
}

func TestInTxNeverCommitsWithoutItsEvents(t *testing.T) {
	inEveryQueryMode(t, func(t *testing.T, dsn string) {
		ctx, pool := t.Context(), migrated(t, dsn)
		execSQL(t, pool, `CREATE TABLE orders (id integer); ALTER TABLE outbox_events ADD CONSTRAINT refused CHECK (false)`)
		for _, afterwards := range []string{"", `ROLLBACK TO mine`} {
			var kept pgx.Tx
			err := outbox.InTx(ctx, pool, func(tx pgx.Tx) error {
				kept = tx
				_, err := tx.Exec(ctx, `INSERT INTO orders VALUES (1); SAVEPOINT mine`)
				must(t, errors.Join(err, outbox.EmitOrderCreated(ctx, tx, sampleOrder("a"))))
				if afterwards != "" {
					_, _ = tx.Exec(ctx, afterwards)
				}
				return nil
			})
			if err == nil || !strings.Contains(err.Error(), "refused") {
				t.Errorf("InTx returned %v", err)
			}
			if orders := column[int](t, pool, `SELECT id FROM orders`); len(orders) > 0 {
				t.Error("the order committed without its event")
			}
			if err := outbox.EmitOrderCreated(ctx, kept, sampleOrder("late")); !errors.Is(err, pgx.ErrTxClosed) {
				t.Errorf("an Emit after the end returned %v", err)
			}
		}
	})
}

func TestEmitBetweenTheRowsOfAQueryFailsAtOnce(t *testing.T) {
	ctx, pool := t.Context(), migrated(t, pgtest.NewDSN(t))
	var emitErr error
	err := outbox.InTx(ctx, pool, func(tx pgx.Tx) error {
		rows, err := tx.Query(ctx, `SELECT 1`)
		must(t, err)
		defer rows.Close()
		emitErr = outbox.EmitOrderCreated(ctx, tx, sampleOrder("a"))
		return emitErr
	})
	if emitErr == nil || !strings.Contains(emitErr.Error(), "conn busy") {
		t.Errorf("Emit returned %v, and InTx %v", emitErr, err)
	}
}

// roundTrips counts the queries and batches that pgx sends.
type roundTrips struct{ atomic.Int64 }

func (r *roundTrips) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	r.Add(1)
	return ctx
}

func (r *roundTrips) TraceBatchStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchStartData) context.Context {
	r.Add(1)
	return ctx
}

func (*roundTrips) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData)     {}
func (*roundTrips) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}
func (*roundTrips) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData)     {}

func TestInTxSendsTrailingEventsWithTheCommit(t *testing.T) {
	ctx, config := t.Context(), migrated(t, pgtest.NewDSN(t)).Config()
	trips := new(roundTrips)
	config.ConnConfig.Tracer = trips
	pool, err := pgxpool.NewWithConfig(ctx, config)
	must(t, err)
	defer pool.Close()
	must(t, outbox.InTx(ctx, pool, func(tx pgx.Tx) error {
		return errors.Join(
			outbox.EmitOrderCreated(ctx, tx, sampleOrder("a"), outbox.WithID("a")),
			outbox.EmitOrderCreated(ctx, tx, sampleOrder("b"), outbox.WithID("b")))
	}))
	if got := trips.Load(); got != 2 {
		t.Errorf("took %d round trips, want one for BEGIN and one for the rest", got)
	}
	wantLogged(t, pool, "a", "b")
}
