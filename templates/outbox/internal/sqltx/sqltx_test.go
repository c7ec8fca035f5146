package sqltx_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"testing"

	_ "github.com/lib/pq"

	"github.com/outboxgen/outboxgen/internal/pgtest"
	"github.com/outboxgen/outboxgen/internal/testserver"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqltx"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type notes struct{ *sql.DB }

// openNotes has one connection, so that a leak of it hangs the next statement.
func openNotes(t *testing.T) notes {
	db, err := sql.Open("postgres", pgtest.NewDSN(t))
	testserver.Check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	_, err = db.Exec("CREATE TABLE notes (n int)")
	testserver.Check(t, err)
	return notes{db}
}

func (db notes) expectAndClear(t *testing.T, want int64) {
	t.Helper()
	result, err := db.Exec("DELETE FROM notes")
	testserver.Check(t, err)
	if got, _ := result.RowsAffected(); got != want {
		t.Errorf("%d rows were committed, want %d", got, want)
	}
}

func write(tx *sql.Tx) error {
	_, err := tx.Exec("INSERT INTO notes VALUES ($1)", 1)
	return err
}

func panics(f func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	f()
	return false
}

func TestInTxCommitsOnlyOnSuccess(t *testing.T) {
	db, failure := openNotes(t), errors.New("no")
	testserver.Check(t, sqltx.InTx(t.Context(), db.DB, write))
	if err := sqltx.InTx(t.Context(), db.DB, func(tx *sql.Tx) error { return errors.Join(write(tx), failure) }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	if !panics(func() { _ = sqltx.InTx(t.Context(), db.DB, func(tx *sql.Tx) error { _ = write(tx); panic("no") }) }) {
		t.Error("the panic was lost")
	}
	db.expectAndClear(t, 1)
}

type heldTx struct {
	*sqltx.Held
	tx   *sql.Tx
	conn *sql.Conn
}

func (h heldTx) commit() error { return errors.Join(h.tx.Commit(), h.conn.Close()) }

func (h heldTx) rollBack() {
	_ = h.tx.Rollback()
	_ = h.conn.Close()
}

func TestALentTransactionEndsOnlyWithItsHolder(t *testing.T) {
	db := openNotes(t)
	hold := func(ctx context.Context, t *testing.T) heldTx {
		conn, err := db.Conn(ctx)
		testserver.Check(t, err)
		tx, err := conn.BeginTx(ctx, nil)
		testserver.Check(t, err)
		testserver.Check(t, write(tx))
		return heldTx{sqltx.Hold(ctx, conn, tx), tx, conn}
	}
	t.Run("handlers share it, and may leave rows open", func(t *testing.T) {
		held := hold(t.Context(), t)
		var kept *sql.Tx
		testserver.Check(t, held.Lend(func(tx *sql.Tx) error {
			kept = tx
			_, err := tx.Query("SELECT n FROM notes") //nolint:rowserrcheck // left open on purpose
			return err
		}))
		testserver.Check(t, held.Lend(write))
		if err := write(kept); !errors.Is(err, sql.ErrTxDone) {
			t.Errorf("a write after the handler returned: %v", err)
		}
		testserver.Check(t, held.commit())
		db.expectAndClear(t, 2)
	})
	for name, c := range map[string]struct {
		handler func(*sql.Tx) error
		want    error
	}{
		"commit":         {func(tx *sql.Tx) error { _ = tx.Commit(); _ = write(tx); return nil }, store.ErrTxEnded},
		"rollback":       {func(tx *sql.Tx) error { _ = tx.Rollback(); _ = write(tx); return nil }, store.ErrTxEnded},
		"bad connection": {func(*sql.Tx) error { return driver.ErrBadConn }, driver.ErrBadConn},
	} {
		t.Run(name, func(t *testing.T) {
			held := hold(t.Context(), t)
			if err := held.Lend(c.handler); !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
			held.rollBack()
			db.expectAndClear(t, 0)
		})
	}
	t.Run("panic", func(t *testing.T) {
		held := hold(t.Context(), t)
		if !panics(func() { _ = held.Lend(func(*sql.Tx) error { panic("no") }) }) {
			t.Error("the panic was lost")
		}
		held.rollBack()
		db.expectAndClear(t, 0)
	})
	t.Run("no handler runs once the context has ended", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		held := hold(ctx, t)
		cancel()
		if held.Lend(func(*sql.Tx) error { t.Error("the handler ran"); return nil }) == nil {
			t.Error("Lend succeeded")
		}
		held.rollBack()
		db.expectAndClear(t, 0)
	})
}
