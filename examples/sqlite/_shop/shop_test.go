package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outboxgen/outboxgen/examples/sqlite/_shop/outbox"
	"github.com/outboxgen/outboxgen/examples/sqlite/_shop/outbox/admin"
	"github.com/outboxgen/outboxgen/examples/sqlite/_shop/outbox/events"
	"github.com/outboxgen/outboxgen/examples/sqlite/_shop/outbox/outboxtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

const slowRelayEnv = "SHOP_SLOW_RELAY"

func TestMain(m *testing.M) {
	if file := os.Getenv(slowRelayEnv); file == "" {
		m.Run()
	} else if err := relaySlowly(file); err != nil {
		log.Fatal(err)
	}
}

// relaySlowly runs until its standard input is closed.
func relaySlowly(file string) error {
	ctx := whileParentLives(context.Background())
	db, err := open(ctx, file)
	if err != nil {
		return err
	}
	receiver, err := outbox.NewBillingReceiver(db, billing{}, outbox.ReceiverOptions{})
	if err != nil {
		return err
	}
	return relay(ctx, db, outbox.SinkFunc(func(ctx context.Context, m outbox.Message) error {
		time.Sleep(20 * time.Millisecond)
		return receiver.Send(ctx, m)
	}))
}

func newShop(t *testing.T) (db *sql.DB, file string) {
	t.Parallel()
	file = filepath.Join(t.TempDir(), "shop.db")
	db, err := open(t.Context(), file)
	testserver.Check(t, err)
	t.Cleanup(func() { testserver.Check(t, db.Close()) })
	return db, file
}

func wantCounts(t *testing.T, db *sql.DB, want counts) {
	t.Helper()
	testserver.Check(t, awaitZero(t.Context(), db, "SELECT count(*) FROM outbox_pending"))
	if got, err := count(t.Context(), db); err != nil || got != want {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func ownTx(ctx context.Context, db *sql.DB, fn func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func TestEightWritersAndASlowRelayInAnotherProcessSeeNoBusyError(t *testing.T) {
	for name, inTx := range map[string]func(context.Context, *sql.DB, func(*sql.Tx) error) error{"InTx": outbox.InTx, "BeginTx": ownTx} {
		t.Run(name, func(t *testing.T) {
			db, file := newShop(t)
			var logged strings.Builder
			other := exec.CommandContext(t.Context(), os.Args[0])
			other.Env, other.Stderr = append(os.Environ(), slowRelayEnv+"="+file), &logged
			stop, err := other.StdinPipe()
			testserver.Check(t, errors.Join(err, other.Start()))
			testserver.Check(t, awaitZero(t.Context(), db, "SELECT 16 - count(*) FROM outbox_cursors WHERE owner <> ''"))

			const writers, each = 8, 50
			var running sync.WaitGroup
			for range writers {
				running.Go(func() {
					for n := range each {
						if err := inTx(t.Context(), db, func(tx *sql.Tx) error { return placeOrder(t.Context(), tx, fmt.Sprint("c-", n%20)) }); err != nil {
							t.Error(err)
						}
					}
				})
			}
			running.Wait()
			wantCounts(t, db, counts{committed: writers * each, applied: writers * each})
			if err := errors.Join(stop.Close(), other.Wait()); err != nil || strings.Contains(logged.String(), "locked") {
				t.Errorf("the relay ended with %v, and logged\n%s", err, &logged)
			}
		})
	}
}

func TestOneConnectionServesTheShopItsRelayItsReceiverAndAnOperator(t *testing.T) {
	db, _ := newShop(t)
	db.SetMaxOpenConns(1)
	ctx := t.Context()
	receiver, err := outbox.NewBillingReceiver(db, billing{}, outbox.ReceiverOptions{})
	testserver.Check(t, err)
	ops, err := outbox.NewAdmin(db)
	testserver.Check(t, err)
	operate := func(command string) {
		t.Helper()
		if code := admin.Main(ctx, ops, strings.Fields(command)); code != 0 {
			t.Fatalf("%s ended with %d", command, code)
		}
	}

	var mended atomic.Bool
	running, stop := context.WithCancel(ctx)
	ended := make(chan error)
	go func() {
		ended <- relay(running, db, outbox.SinkFunc(func(ctx context.Context, m outbox.Message) error {
			if m.Key == "cy" || m.Key == "bo" && !mended.Load() {
				return outbox.Permanent(errors.New("no such account"))
			}
			return receiver.Send(ctx, m)
		}))
	}()
	defer func() { stop(); testserver.Check(t, <-ended) }()
	for customer := range strings.FieldsSeq("bo ana bo cy ana") {
		testserver.Check(t, outbox.InTx(ctx, db, func(tx *sql.Tx) error { return placeOrder(ctx, tx, customer) }))
	}
	testserver.Check(t, awaitZero(ctx, db, "SELECT group_concat(state ORDER BY state) IS NOT 'dead,dead,held' FROM outbox_pending"))

	mended.Store(true)
	operate("retry --key bo --reason mended")
	operate("discard --key cy --reason fraud")
	wantCounts(t, db, counts{committed: 5, applied: 4, lost: 1})
	operate("pause billing --reason upgrade")
	operate("replay --destination billing --key ana --reason audit")
	operate("resume billing --reason upgraded")
	wantCounts(t, db, counts{committed: 5, applied: 4, lost: 1})
	if repeats := receiver.Stats().Repeats; repeats < 2 {
		t.Errorf("the replay gave %d repeats", repeats)
	}
	found, err := ops.Find(ctx, outbox.Filter{Payload: []byte(`{"customer": "bo", "number": 2}`)}, outbox.FindOptions{})
	if err != nil || len(found.Events) != 1 {
		t.Errorf("found %+v and %v", found, err)
	}
	operate("status")
	operate("doctor")
	pruned, err := ops.Prune(ctx, 0, outbox.Change{Reason: "space"})
	if err != nil || pruned.Deleted != 6 { // all but the cursors' witness
		t.Errorf("pruned %+v and %v", pruned, err)
	}
}

func TestARelayWillNotStartOnUnsafeSettingsAndDoctorSaysWhy(t *testing.T) {
	_, file := newShop(t)
	db, err := sql.Open("sqlite", file)
	testserver.Check(t, err)
	defer db.Close()
	const remedy = "&_txlock=immediate"
	refuse := outbox.SinkFunc(func(context.Context, outbox.Message) error { return errors.ErrUnsupported })
	if err := relay(t.Context(), db, refuse); err == nil || !strings.Contains(err.Error(), remedy) {
		t.Errorf("the relay ended with %v", err)
	}
	ops, err := outbox.NewAdmin(db)
	testserver.Check(t, err)
	findings, err := ops.Doctor(t.Context(), outbox.DoctorOptions{})
	if err != nil || !strings.Contains(findings[len(findings)-1].Remedy, remedy) {
		t.Errorf("Doctor gave %+v and %v", findings, err)
	}
}

func TestOutboxtestSeesAndDrainsWhatWasCommitted(t *testing.T) {
	db, _ := newShop(t)
	ops, opsErr := outbox.NewAdmin(db)
	receiver, receiverErr := outbox.NewBillingReceiver(db, billing{}, outbox.ReceiverOptions{})
	r, relayErr := outbox.NewRelay(db, outbox.Destinations{Billing: receiver}, outbox.RelayOptions{})
	testserver.Check(t, errors.Join(opsErr, receiverErr, relayErr))
	box := outboxtest.New(t, ops)
	for number := range int64(3) {
		box.Committed(func() {
			testserver.Check(t, outbox.InTx(t.Context(), db, func(tx *sql.Tx) error { return placeOrder(t.Context(), tx, "ana") }))
		}).Are(events.OrderPlaced{Customer: "ana", Number: number + 1})
	}
	box.Drain(r)
	wantCounts(t, db, counts{committed: 3, applied: 3})
}
