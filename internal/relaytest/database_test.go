package relaytest

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/outboxgen/outboxgen/generated/outbox"
	"github.com/outboxgen/outboxgen/generated/outbox/events"
	"github.com/outboxgen/outboxgen/internal/doctest"
	"github.com/outboxgen/outboxgen/internal/faultproxy"
	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
)

// exercise has relays run every one of their statements: it shares lanes, proves a hole, parks,
// retries, kills, hands over and prunes. The observer may see what the others may not.
func exercise(observer, emitter, relays *shop) {
	t := observer.t
	erp := newRecorder(t, func(_ context.Context, label string, try int) error {
		switch {
		case label == "dead":
			return outbox.Permanent(errRefused)
		case label == "K1/1" && try == 1:
			return outbox.Unavailable(errRefused)
		case strings.HasSuffix(label, "3/2") && try <= 2:
			return errRefused
		}
		return nil
	})
	opts := outbox.RelayOptions{DeleteDelivered: true, Lease: steadyLease / 2}
	first, second := relays.relay(erp, opts), relays.relay(erp, opts)
	observer.awaitOwners(2)
	late, labels := emitter.begin("late"), rounds("K", 30, 3)
	check(t, emitter.begin("undone").Rollback(t.Context()))
	emitter.emit(labels...)
	emitter.emit("dead")
	erp.await(labels...)
	first.stop()
	check(t, late.Commit(t.Context()))
	erp.want(labels, list("late"))
	observer.awaitCount("outbox_events", 1)
	observer.awaitCount("outbox_parked", 1)
	second.stop()
	first.log.wantNoTrouble()
	second.log.wantNoTrouble()
}

func TestTheRelayWorksInEveryQueryMode(t *testing.T) {
	t.Parallel()
	for _, mode := range list("cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol") {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := openShop(t, pgtest.NewDSN(t)+"&default_query_exec_mode="+mode)
			exercise(s, s, s)
		})
	}
}

func TestTheRelayWorksBehindPgBouncerAndLeavesNoSettingBehind(t *testing.T) {
	t.Parallel()
	for _, mode := range list("cache_describe", "exec", "simple_protocol") {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := openShop(t, pgtest.ViaPgBouncer(t, pgtest.NewDSN(t))+"&default_query_exec_mode="+mode)
			exercise(s, s, s)
			for range 20 { // each goes to another server connection
				equal(t, "enable_seqscan", value[string](s, "SHOW enable_seqscan"), "on")
			}
		})
	}
}

func TestTheRelayWorksOnOneConnection(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	exercise(s, s, connect(t, s.dsn+"&pool_max_conns=1"))
}

func TestTheRelayTakesNoPartInSerializableConflicts(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	serializable := connect(t, s.dsn+"&default_transaction_isolation=serializable")
	// Predicate locks outlive their transaction for as long as this one is open.
	_, err := serializable.begin().Exec(t.Context(), "SELECT pg_current_xact_id()")
	check(t, err)
	exercise(s, serializable, serializable)
	// Drawing a position conflicts with no read of the sequence.
	equal(t, "tables with predicate locks, which can abort other transactions", value[string](s, `
		SELECT coalesce(string_agg(DISTINCT relation::regclass::text, ' '), '') FROM pg_locks
		WHERE mode = 'SIReadLock' AND relation <> 'outbox_events_position_seq'::regclass AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
		  AND relation::regclass::text NOT LIKE 'outbox_migrations%'`), "")
}

type idleBilling struct{}

func (idleBilling) OrderCreated(context.Context, pgx.Tx, events.OrderCreated, outbox.Meta) error {
	return nil
}

func TestTheDocumentedGrantsAreEnough(t *testing.T) {
	t.Parallel()
	grants := regexp.MustCompile("(?s)## Grants.*?```sql\n(.*?)```").FindStringSubmatch(doctest.Read(t, "docs/postgresql.md"))
	if grants == nil {
		t.Fatal("the page has no grants")
	}
	s := openShop(t, pgtest.NewServer(t, pgtest.Options{}).DSN)
	s.exec("REVOKE CREATE ON SCHEMA public FROM PUBLIC; REVOKE TEMPORARY ON DATABASE postgres FROM PUBLIC")
	as := func(role string) *shop {
		s.exec("CREATE ROLE " + role + " LOGIN")
		u, err := url.Parse(s.dsn)
		check(t, err)
		u.User = url.User(role)
		return connect(t, u.String())
	}
	emitter, relays, consumer := as("emitter"), as("relay"), as("receiver")
	s.exec(grants[1])

	check(t, outbox.Migrate(t.Context(), emitter.pool)) // with nothing to apply
	exercise(s, emitter, relays)

	receiver, err := outbox.NewBillingReceiver(consumer.pool, idleBilling{}, outbox.ReceiverOptions{})
	check(t, err)
	m := outbox.Message{ID: "1", Source: events.Source, Type: events.TypeOrderCreated, Time: time.Now(),
		Data: value[[]byte](s, "SELECT payload FROM outbox_events")}
	for range 2 {
		check(t, receiver.Send(t.Context(), m))
	}
	equal(t, "receipts", s.count("outbox_inbox"), 1)
}

func TestTheRelayOutlastsItsDatabase(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{})
	s, erp := openShop(t, server.DSN), newRecorder(t, nil)
	server.Shutdown(pgtest.Fast)
	r := connect(t, s.dsn).relay(erp, outbox.RelayOptions{})
	r.log.await("waiting for the database")
	r.awaitUnhealthy("has not reached the database")

	var labels []string
	for round, mode := range []pgtest.ShutdownMode{pgtest.Fast, pgtest.Immediate, pgtest.Fast} {
		check(t, server.Restart())
		s.pool.Reset()
		batch := series(fmt.Sprintf("K%%d/%d", round), 20)
		labels = append(labels, batch...)
		s.emit(batch...)
		erp.want(labels)
		r.awaitHealthy()
		server.Shutdown(mode)
		r.awaitUnhealthy("cannot")
	}
}

func TestTheRelayOutlastsANetworkThatGoesSilent(t *testing.T) {
	t.Parallel()
	s, erp := newShop(t), newRecorder(t, nil)
	proxy, dsn := faultproxy.ForURL(t, s.dsn)
	r := connect(t, dsn).relay(erp, outbox.RelayOptions{})
	t.Cleanup(proxy.Cut) // or pgx waits to say goodbye on the dead connections
	s.emit("K/1")
	erp.await("K/1")
	r.awaitHealthy()

	proxy.Swallow()
	r.awaitUnhealthy("has not renewed the lease")
	s.emit("K/2")
	proxy.Restore() // the old connections stay silent
	erp.want(series("K/%d", 2))
	r.awaitHealthy()
}

func TestHealthNamesTheStatementThatFails(t *testing.T) {
	t.Parallel()
	for symptom, fault := range map[string]struct{ cause, mend string }{
		"cannot lease lanes": {"ALTER TABLE outbox_relays RENAME TO moved", "ALTER TABLE moved RENAME TO outbox_relays"},
		"cannot read events": {"ALTER FUNCTION outbox_last_position RENAME TO moved", "ALTER FUNCTION moved RENAME TO outbox_last_position"},
		"cannot record progress": {
			"ALTER TABLE outbox_todo ADD CONSTRAINT full_disk CHECK (false) NOT VALID", "ALTER TABLE outbox_todo DROP CONSTRAINT full_disk"},
	} {
		t.Run(symptom, func(t *testing.T) {
			t.Parallel()
			s, erp := newShop(t), newRecorder(t, nil)
			r := s.relay(erp, outbox.RelayOptions{})
			s.emit("K/1")
			s.awaitDrained()
			s.exec(fault.cause)
			s.emit("K/2")
			r.awaitUnhealthy(symptom)
			r.log.await(symptom)

			s.exec(fault.mend)
			s.awaitDrained()
			erp.wantOnce(series("K/%d", 2))
			r.awaitHealthy()
		})
	}
}

func TestCutConnectionsLoseNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	proxy, dsn := faultproxy.ForURL(t, s.dsn)
	erp := newRecorder(t, func(_ context.Context, label string, try int) error {
		if strings.HasSuffix(label, "50") && try == 1 {
			proxy.Cut()
			return errRefused
		}
		return nil
	})
	labels := series("K/%d", 1000)
	s.emit(labels...)
	connect(t, dsn).relay(erp, outbox.RelayOptions{Window: 64})
	erp.want(labels)
}

// Go ignores libfaketime, so it is the server's clock that is set wrong: the two differ all the same.
func TestAWrongClockChangesNothing(t *testing.T) {
	t.Parallel()
	libraries, err := filepath.Glob("/usr/lib/*/faketime/libfaketime.so.1")
	check(t, err)
	if len(libraries) == 0 {
		testserver.Check(t, fmt.Errorf("libfaketime is %w", testserver.ErrNotInstalled))
	}
	for _, offset := range []time.Duration{10 * time.Minute, -10 * time.Minute} {
		t.Run(offset.String(), func(t *testing.T) {
			t.Parallel()
			server := pgtest.NewServer(t, pgtest.Options{
				Settings: map[string]string{"timezone": "Asia/Tokyo"},
				Env: list("LD_PRELOAD="+libraries[0], fmt.Sprintf("FAKETIME=%+.0f", offset.Seconds()),
					"FAKETIME_DONT_FAKE_MONOTONIC=1", "NO_FAKE_STAT=1"),
			})
			s := openShop(t, server.DSN+"&default_query_exec_mode=exec") // times travel as text, with their zone
			equal(t, "the server's offset", time.Until(value[time.Time](s, "SELECT now()")).Round(5*time.Minute), offset)
			keepsTime(s)
		})
	}
}

// keepsTime uses five-minute settings, which a ten-minute error would cancel or treble.
func keepsTime(s *shop) {
	t := s.t
	erp := newRecorder(t, func(_ context.Context, label string, try int) error {
		switch {
		case label == "later":
			return outbox.RetryAfter(errRefused, 5*time.Minute)
		case label == "soon" && try == 1, label == "bad":
			return errRefused
		}
		return nil
	})
	s.emit("old")
	s.exec("UPDATE outbox_events SET created_at = now() - interval '6 minutes'")
	s.emit("later", "soon", "bad")
	s.exec(`INSERT INTO outbox_cursors (destination, lane, owner, lease_until)
		SELECT 'erp', generate_series(0, 15), 'crashed', now() + interval '1 second'`)
	expiry := value[time.Time](s, "SELECT max(lease_until) FROM outbox_cursors")
	opts := outbox.RelayOptions{Retention: 5 * time.Minute, Policy: outbox.Policy{MaxAttempts: 3}}
	first := s.relay(erp, opts)

	erp.await("old", "soon")
	stop := s.keepEmitting()
	s.awaitCount("outbox_parked WHERE dead", 1)
	load := stop()
	equal(t, "the lease was respected", value[bool](s, "SELECT min(failed_at) >= $1 FROM outbox_parked", expiry), true)
	equal(t, "leases that run long", s.count("outbox_cursors WHERE lease_until > now() + interval '1 minute'"), 0)
	s.awaitCount("outbox_parked WHERE next_attempt_at - now() BETWEEN '3 minutes' AND '5 minutes'", 1)
	first.stop()
	s.relay(erp, opts) // which prunes as it starts
	s.awaitCount("outbox_events WHERE position = 1", 0)
	equal(t, "events kept", s.count("outbox_events"), 3+len(load))
	equal(t, "tries of the event that waits", erp.triesOf("later"), 1)
}

func TestReadsUseTheIndexThoughFirstPlannedOnAnEmptyLog(t *testing.T) {
	t.Parallel()
	const holes = 50_000
	s, erp, labels := newShop(t), newRecorder(t, nil), series("K%d", holes)
	s.exec(`ALTER TABLE outbox_events SET (autovacuum_enabled = false);
		ALTER SEQUENCE outbox_events_position_seq INCREMENT BY 2`) // leaves a hole beside each row
	s.exec("VACUUM ANALYZE")
	relays := connect(t, s.dsn+"&application_name=relay&pool_max_conns=1")
	r := relays.relay(erp, outbox.RelayOptions{PollInterval: milli, Lease: steadyLease})
	await(t, "PostgreSQL to have settled on its plans", func() bool { return relays.pool.Stat().AcquireCount() > 50 })

	late := s.begin("late") // so that no hole can be dropped
	s.emit(labels...)
	erp.await(labels...)
	s.awaitHoles(holes)
	for _, label := range series("J/%d", 3) {
		s.emit(label)
		erp.await(label)
	}
	check(t, late.Commit(t.Context()))
	s.awaitHoles(0)
	erp.wantOnce(labels, series("J/%d", 3), list("late"))

	r.stop()
	relays.pool.Close() // a session reports its statistics as it ends
	s.awaitCount("pg_stat_activity WHERE application_name = 'relay' AND datname = current_database()", 0)
	const stats = " FROM pg_stat_user_tables WHERE relname = 'outbox_events'"
	await(t, "the statistics", func() bool { return value[int](s, "SELECT idx_tup_fetch"+stats) >= holes })
	equal(t, "rows read by sequential scans", value[int](s, "SELECT seq_tup_read"+stats), 0)
	if fetched := value[int](s, "SELECT idx_tup_fetch"+stats); fetched > 2*holes {
		t.Errorf("%d rows were fetched for %d events", fetched, holes)
	}
}
