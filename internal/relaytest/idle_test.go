package relaytest

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/outboxgen/outboxgen/generated/outbox"
	"github.com/outboxgen/outboxgen/internal/pgtest"
)

const (
	defaultLease = 6 * time.Second
	defaultPoll  = 200 * milli
)

var (
	loggedStatement = regexp.MustCompile(`LOG:  (?:statement|execute [^:]+): (?:-- name: (\w+))?`)
	logStatements   = pgtest.Options{Settings: map[string]string{"log_statement": "all"}}
)

// idleStatements returns the names of what the server runs during five heartbeats in which
// the log is not read. Those that have no name, such as BEGIN, are empty.
func idleStatements(t *testing.T, server *pgtest.Server) (names []string, elapsed time.Duration) {
	t.Helper()
	var (
		from  int
		since time.Time
	)
	await(t, "five heartbeats with no read of the events", func() bool {
		now, log := time.Now(), server.Log()
		if read := max(strings.LastIndex(log, "name: ReadEvents"), strings.LastIndex(log, "name: ListWriters")); read >= from {
			from, since = len(log), now
		}
		names = nil
		for _, match := range loggedStatement.FindAllStringSubmatch(log[from:], -1) {
			names = append(names, match[1])
		}
		return strings.Count(log[from:], "name: Heartbeat") >= 5
	})
	return names, time.Since(since)
}

// awaitListings waits until a relay has listed the writers n times and then read the events, as
// the server's log shows from an offset on.
func awaitListings(t *testing.T, server *pgtest.Server, from, n int) {
	t.Helper()
	steps := regexp.MustCompile("(?s)" + strings.Repeat("name: ListWriters.*", n) + "name: ReadEvents")
	await(t, "listings of the writers, and a read", func() bool { return steps.MatchString(server.Log()[from:]) })
}

// commitElsewhere commits as another process would, without waking this one's relays.
func (s *shop) commitElsewhere(labels ...string) {
	s.t.Helper()
	check(s.t, s.begin(labels...).Commit(context.Background()))
}

// The tests that count reads are not parallel, since every InTx in the process wakes every relay.
func TestAnIdleRelayRunsAtMostTenStatementsASecondAndMissesNothing(t *testing.T) {
	server := pgtest.NewServer(t, logStatements)
	s, erp := openShop(t, server.NewDSN(t)), newRecorder(t, nil)
	late := s.begin("late")
	s.commitElsewhere("first")
	check(t, s.begin("rolled back").Rollback(t.Context()))
	s.relay(erp, outbox.RelayOptions{Lease: defaultLease, PollInterval: defaultPoll})
	erp.await("first")

	names, elapsed := idleStatements(t, server)
	rate := float64(len(names)) / elapsed.Seconds()
	if t.Logf("%.1f statements a second", rate); rate > 10 {
		t.Errorf("too many statements: %q", names)
	}
	check(t, late.Commit(t.Context()))
	erp.await("late")
}

func TestAProbeNoticesEveryCommit(t *testing.T) {
	s, erp := newShop(t), newRecorder(t, nil)
	late := s.begin("late")
	// With this lease no safety read comes to the rescue.
	s.relay(erp, outbox.RelayOptions{Lease: time.Hour, PollInterval: 10 * milli})
	for label, commit := range map[string]func(){
		"late": func() { check(t, late.Commit(t.Context())) },
		"new":  func() { s.commitElsewhere("new") },
	} {
		s.awaitProbe()
		commit()
		erp.await(label)
	}
}

// A muteWaker opens a stream that announces nothing. It is trusted, so a relay stops polling.
type muteWaker struct{}

func (muteWaker) Watch(ctx context.Context, opened, _ func()) error {
	opened()
	<-ctx.Done()
	return nil
}

func TestInTxWakesARelayThatDoesNotPoll(t *testing.T) {
	server := pgtest.NewServer(t, logStatements)
	s, erp := openShop(t, server.DSN), newRecorder(t, nil)
	s.commitElsewhere("first")
	from := len(server.Log())
	s.relay(erp, outbox.RelayOptions{Waker: muteWaker{}, Lease: time.Hour, PollInterval: time.Hour})
	awaitListings(t, server, from, 2) // before the first event and after it; then it has no duty for hours
	s.emit("K")
	erp.wantOnce(list("first", "K"))
}

// awaitProbe waits until a relay has gone quiet.
func (s *shop) awaitProbe() {
	s.t.Helper()
	now := value[time.Time](s, "SELECT now()")
	await(s.t, "a probe", func() bool {
		return value[bool](s, `SELECT count(*) > 0 FROM pg_stat_activity
			WHERE datname = current_database() AND query LIKE '-- name: Probe%' AND query_start > $1`, now)
	})
}
