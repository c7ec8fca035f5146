package relaytest

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/outboxgen/outboxgen/generated/outbox"
)

func TestAnEventThatFailsWhileOthersSucceedDiesAndHoldsItsKey(t *testing.T) {
	t.Parallel()
	s, mended := newShop(t), newLatch(t)
	erp := newRecorder(t, failUntil(mended, "K", errRefused))
	opts := outbox.RelayOptions{Policy: outbox.Policy{MaxAttempts: 4}}
	s.emit("K/1", "K/2")
	first := s.relay(erp, opts)
	stop := s.keepEmitting()
	s.awaitCount("outbox_parked WHERE dead AND attempts = 4", 1)
	first.log.await("event is dead")
	load := stop()
	s.awaitCheckpoint()
	first.awaitHealthy() // a dead event waits for a person, not for the relay
	first.stop()

	mended.open()
	s.relay(erp, opts)
	s.emit("K/3", "J")
	s.awaitCheckpoint()
	erp.wantOnce(load, list("J"))
	equal(t, "parked events", s.count("outbox_parked"), 3)
}

func TestReleaseKeyLetsAKeyPassItsDeadEvent(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	refuseFirst := func(_ context.Context, label string, _ int) error {
		if label == "K/1" {
			return outbox.Permanent(errRefused)
		}
		return nil
	}
	erp, crm := newRecorder(t, refuseFirst), newRecorder(t, refuseFirst)
	to := outbox.Destinations{Erp: erp, Crm: crm}
	opts := outbox.RelayOptions{Policies: map[string]outbox.Policy{outbox.DestinationErp: {OnDead: outbox.ReleaseKey}}}
	s.ship("K/1", "K/2", "K/3")
	first := s.relayTo(to, opts)
	erp.await("K/3")
	first.stop()
	s.relayTo(to, opts)
	s.ship("K/4")

	erp.wantOnce(list("K/2", "K/3", "K/4"))
	s.awaitCount("outbox_parked WHERE destination = 'erp'", 1)
	equal(t, "tries of the dead event", erp.triesOf("K/1"), 1)
	s.awaitCount("outbox_parked WHERE destination = 'crm'", 4) // crm keeps the default
	crm.want()
}

func TestBackoffDoublesUpToItsLimit(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.exec(`CREATE TABLE waits (tries int, seconds float8);
		CREATE FUNCTION note_wait() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO waits VALUES (NEW.tries, extract(epoch FROM NEW.next_attempt_at - NEW.failed_at)); RETURN NULL; END $$;
		CREATE TRIGGER note_wait AFTER UPDATE OF tries ON outbox_parked FOR EACH ROW EXECUTE FUNCTION note_wait()`)
	erp := newRecorder(t, func(_ context.Context, _ string, try int) error {
		if try <= 5 {
			return errRefused
		}
		return nil
	})
	s.emit("K")
	started := time.Now()
	s.relay(erp, outbox.RelayOptions{Policy: outbox.Policy{Backoff: 50 * milli, MaxBackoff: 200 * milli}})
	erp.await("K")
	took := time.Since(started).Seconds()

	waits, total, jittered := value[[]float64](s, "SELECT array_agg(seconds ORDER BY tries) FROM waits"), 0.0, false
	for i, want := range []float64{0.05, 0.1, 0.2, 0.2, 0.2} {
		if waits[i] < 0.799*want || waits[i] > 1.201*want {
			t.Errorf("wait %d is %vs, want %vs give or take a fifth", i+1, waits[i], want)
		}
		total, jittered = total+waits[i], jittered || waits[i] != want
	}
	if took < total || !jittered {
		t.Errorf("waits of %v seconds took %v", waits, took)
	}
}

func TestConcurrencyBoundsTheSendsInFlight(t *testing.T) {
	t.Parallel()
	s, released, labels := newShop(t), newLatch(t), rounds("K", 20, 5)
	var (
		mu       sync.Mutex
		inFlight = map[string]bool{}
		most     int
	)
	erp := newRecorder(t, func(ctx context.Context, label string, _ int) error {
		mu.Lock()
		if inFlight[keyOf(label)] {
			t.Errorf("%s was sent beside another event of its key", label)
		}
		inFlight[keyOf(label)] = true
		most = max(most, len(inFlight))
		mu.Unlock()
		defer func() {
			mu.Lock()
			defer mu.Unlock()
			delete(inFlight, keyOf(label))
		}()
		if err := released.wait(ctx); err != nil {
			return err
		}
		return sleep(ctx, milli)
	})
	s.emit(labels...)
	s.relay(erp, outbox.RelayOptions{Policy: outbox.Policy{Concurrency: 5}})
	await(t, "five sends in flight", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return most >= 5
	})
	released.open()
	erp.wantOnce(labels)
	equal(t, "most sends in flight", most, 5)
}

func TestTheRateLimitIsSharedBetweenRelays(t *testing.T) {
	t.Parallel()
	const perSecond = 100
	s, erp, labels := newShop(t), newRecorder(t, nil), series("K%d", 200)
	opts := outbox.RelayOptions{Lease: steadyLease, Policy: outbox.Policy{RateLimit: perSecond}}
	s.relay(erp, opts)
	s.relay(erp, opts)
	s.awaitOwners(2)
	started := time.Now()
	s.emit(labels...)
	erp.wantOnce(labels)
	// A slow machine only lowers the rate. Each relay may start with a send and a little slack.
	if allowed := perSecond*time.Since(started).Seconds() + 4; float64(len(labels)) > allowed {
		t.Errorf("%d events were sent in the time that allows %.0f", len(labels), allowed)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusConflict} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			var times sync.Map
			erp := newEndpoint(t, func(w http.ResponseWriter, _ *http.Request, label string, try int) int {
				times.Store(fmt.Sprint(label, try), time.Now())
				if label == "K" && try == 1 {
					w.Header().Set("Retry-After", "1")
					return status
				}
				return http.StatusOK
			})
			s.emit("K")
			r := s.relay(webhookTo(t, erp.url), outbox.RelayOptions{})
			r.log.await("send failed")
			s.emit("J")
			erp.wantOnce(list("K", "J"))

			waiters := list("K2", "J1")
			if status == http.StatusConflict { // which concerns the event, not the destination
				waiters = list("K2")
			}
			at := func(send string) time.Time {
				stored, _ := times.Load(send)
				when, _ := stored.(time.Time)
				return when
			}
			for _, send := range waiters {
				if waited := at(send).Sub(at("K1")); waited < time.Second {
					t.Errorf("send %s came after %v", send, waited)
				}
			}
		})
	}
}

func TestRetryAfterSpendsNoAttemptsAndHoldsOneKey(t *testing.T) {
	t.Parallel()
	s, mended := newShop(t), newLatch(t)
	erp := newRecorder(t, failUntil(mended, "K", outbox.RetryAfter(errRefused, 10*milli)))
	s.emit("K")
	s.relay(erp, briefSchedule)
	stop := s.keepEmitting()
	erp.awaitTries("K", 6)
	mended.open()
	erp.wantOnce(stop(), list("K"))
}

func TestAnEventThatMayHaveArrivedIsNotRetriedPastTheIdempotencyWindow(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	erp := newRecorder(t, func(_ context.Context, label string, try int) error {
		switch {
		case try > 1:
			return nil
		case label == "turned away":
			return outbox.Unavailable(errRefused) // so it had no effect
		default:
			return errRefused
		}
	})
	opts := outbox.RelayOptions{Policy: outbox.Policy{IdempotencyWindow: 24 * time.Hour, Backoff: time.Hour, MaxBackoff: time.Hour, Concurrency: 1}}
	s.emit("long ago/1", "long ago/2", "lately", "turned away")
	first := s.relay(erp, opts)
	s.awaitCount("outbox_parked WHERE tries = 1", 3)
	first.stop()

	s.exec(`UPDATE outbox_parked SET next_attempt_at = now(), created_at = created_at - interval '25 hours',
		exposed_at = exposed_at - CASE payload->>'customer_id' WHEN 'lately' THEN interval '23 hours' ELSE '25 hours' END
		WHERE tries = 1`)
	s.relay(erp, opts)
	s.awaitCount("outbox_parked WHERE dead AND last_error LIKE '%idempotency key%'", 1)
	erp.wantOnce(list("lately", "turned away"))
	equal(t, "tries of the exposed event", erp.triesOf("long ago/1"), 1)
}

func TestABacklogOlderThanTheIdempotencyWindowIsSentAfterACleanStop(t *testing.T) {
	t.Parallel()
	s, erp := newShop(t), newRecorder(t, nil)
	opts := outbox.RelayOptions{Policy: outbox.Policy{IdempotencyWindow: 24 * time.Hour}}
	first := s.relay(erp, opts)
	s.awaitOwners(1)
	first.stop()
	s.emit("K")
	s.exec("UPDATE outbox_events SET created_at = now() - interval '25 hours'")
	s.relay(erp, opts)
	erp.wantOnce(list("K"))
}

func TestUnsafeOptionsAreRefusedByName(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	pool := newShop(t).pool
	type opts = outbox.RelayOptions
	for want, o := range map[string]opts{
		"Retention (744h0m0s) is longer than ReceiverRetention": {Retention: 31 * day},
		"Policy retries for":                  {Policy: outbox.Policy{MaxAttempts: 1000}},
		"IdempotencyWindow (192h0m0s) is lon": {Policy: outbox.Policy{IdempotencyWindow: 8 * day}},
		"IdempotencyWindow (24h0m0s) is long": {Policy: outbox.Policy{IdempotencyWindow: day}, DeleteDelivered: true},
		"together with DeleteDelivered":       {Retention: day, DeleteDelivered: true},
		`Policies["crm"].RateLimit`:           {Policies: map[string]outbox.Policy{"crm": {RateLimit: -1}}},
		`Policies names "epr"`:                {Policies: map[string]outbox.Policy{"epr": {}}},
		"Policy.MaxBackoff":                   {Policy: outbox.Policy{Backoff: time.Minute, MaxBackoff: time.Second}},
		"Window is -1":                        {Window: -1},
		"Lease is 6ns":                        {Lease: 6},
	} {
		_, err := outbox.NewRelay(pool, outbox.Destinations{Erp: newRecorder(t, nil), Crm: outbox.Elsewhere}, o)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
