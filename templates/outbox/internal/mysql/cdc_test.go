package mysql_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/outboxgen/outboxgen/internal/faultproxy"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql/binlog"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

var oneEvent = []store.NewEvent{{Event: store.Event{ID: "A", Type: "t", Payload: []byte("{}")}, Routes: []string{"erp"}}}

// watchBinlog sends "opened", then "committed" for each announcement, and last why the stream ended.
func watchBinlog(t *testing.T, dsn string) (next func() string) {
	t.Helper()
	waker, err := binlog.New(dsn, 2*time.Second)
	testserver.Check(t, err)
	news := make(chan string, 100)
	ctx, cancel := context.WithTimeout(t.Context(), testserver.Patience)
	t.Cleanup(cancel)
	go func() {
		news <- fmt.Sprint(waker.Watch(ctx, func() { news <- "opened" }, func() { news <- "committed" }))
	}()
	return func() string { return <-news }
}

func wantNews(t *testing.T, next func() string, want string) (got string) {
	t.Helper()
	if got = next(); !strings.Contains(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	return got
}

func TestTheBinlogAnnouncesOnlyEmitsAndASilentStreamEnds(t *testing.T) {
	db := emptied(t, "")
	link := faultproxy.New(t, server.Get(t).Addr())
	next := watchBinlog(t, strings.Replace(shared.dsn, server.Get(t).Addr(), link.Addr(), 1))
	wantNews(t, next, "opened")

	exec(t, db, "INSERT INTO outbox_marks (name, mark) VALUES ('elsewhere', 0)")
	exec(t, db, "DELETE FROM outbox_marks WHERE name = 'elsewhere'")
	testserver.Check(t, mysql.NewAppender(db).Append(t.Context(), oneEvent))
	wantNews(t, next, "committed")
	link.Swallow()
	wantNews(t, next, "timeout")
}

func TestAWrongBinlogSetUpGivesTheStatementThatMendsIt(t *testing.T) {
	db := emptied(t, "")
	cfg, err := driver.ParseDSN(shared.dsn)
	testserver.Check(t, err)
	cfg.User, cfg.Passwd = "tail", "secret"
	exec(t, db, "CREATE USER tail IDENTIFIED BY 'secret'")
	exec(t, db, "CREATE USER tail@localhost IDENTIFIED BY 'secret'")
	mend := func(problem string, hosts ...string) {
		t.Helper()
		fault := wantNews(t, watchBinlog(t, cfg.FormatDSN()), problem)
		for _, host := range slices.Concat([]string{""}, hosts) {
			exec(t, db, fault[strings.LastIndex(fault, ": ")+2:]+host)
		}
	}
	exec(t, db, "SET GLOBAL binlog_format = 'MIXED'")
	mend("binlog_format is not ROW")
	wantNews(t, watchBinlog(t, cfg.FormatDSN()), "may not read the binlog")
	exec(t, db, "GRANT REPLICATION CLIENT ON *.* TO tail, tail@localhost")
	mend("may not read the binlog", "@localhost")
	wantNews(t, watchBinlog(t, cfg.FormatDSN()), "opened")
}

func TestAProbeChangesWhileThereIsAnOpenWriterOrAHole(t *testing.T) {
	db := emptied(t, "")
	unread := store.Everything()
	probe := func(last store.Mark) store.Mark {
		mark, err := mysql.NewLog(db).Probe(t.Context(), last, unread)
		testserver.Check(t, err)
		return mark
	}
	tx, err := db.BeginTx(t.Context(), nil)
	testserver.Check(t, err)
	testserver.Check(t, mysql.NewAppender(tx).Append(t.Context(), oneEvent))
	writing := probe(store.Mark{})
	if writing.Open == "" || probe(writing) == writing {
		t.Errorf("with an open writer the mark is %+v, and then %+v", writing, probe(writing))
	}
	testserver.Check(t, tx.Commit())
	unread = store.Set{{From: 2, To: store.End}}
	quiet := probe(writing)
	if quiet.Open != "" || probe(quiet) != quiet {
		t.Errorf("after the read the mark is %+v, and then %+v", quiet, probe(quiet))
	}
	testserver.Check(t, emit(t.Context(), db, oneEvent...))
	committed := probe(quiet)
	if committed == quiet {
		t.Error("the mark stands still after a commit")
	}
	unread = store.Set{{From: 1, To: 2}, {From: 3, To: store.End}}
	if probe(committed) == committed {
		t.Error("the mark stands still beside a hole")
	}
}

func TestAProbeThatSawARowBeforeItsCommitChangesAfterIt(t *testing.T) {
	db := emptied(t, isolation(t, "READ-UNCOMMITTED")[1:])
	probe := func(last store.Mark) store.Mark {
		mark, err := mysql.NewLog(db).Probe(t.Context(), last, store.Everything())
		testserver.Check(t, err)
		return mark
	}
	quiet := probe(store.Mark{})
	tx, err := db.BeginTx(t.Context(), nil)
	testserver.Check(t, err)
	testserver.Check(t, mysql.NewAppender(tx).Append(t.Context(), oneEvent))
	writing := probe(probe(quiet))
	testserver.Check(t, tx.Commit())
	if probe(writing) == writing {
		t.Error("the mark stands still after the commit")
	}
}
