package mysql

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqltx"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// gateCount is the number of rows in outbox_gates.
const gateCount = 250

var (
	errReplica   = errors.New("the database is read-only; connect the relay to the primary")
	errClustered = errors.New("auto_increment_increment is above 1, as where several servers take writes, and a relay would miss the others' events; " +
		"if this server takes them all, add auto_increment_increment=1 to the relay's DSN")
)

// Writers implements [store.Log]. MySQL does not say who holds a lock, so writers go by
// the gate that they share. A gate counts as held unless it has just been found free.
func (l Log) Writers(ctx context.Context) (writers store.Writers, _ error) {
	q := query.New(l.db)
	switch session, err := q.Session(ctx); {
	case err != nil:
		return writers, err
	case session.Replica != 0:
		return store.Writers{Fault: errReplica}, nil
	case session.Clustered != 0:
		return store.Writers{Fault: errClustered}, nil
	}
	end, err := l.lastEvent(ctx)
	if err != nil {
		return writers, err
	}
	writers.End = end
	free, err := q.FreeGates(ctx)
	for gate := range gateCount {
		if !slices.Contains(free, gate) {
			writers.Open = append(writers.Open, strconv.Itoa(gate))
		}
	}
	return writers, err
}

// lastEvent may return a row that is not committed, if the session reads such. No page would confirm it.
func (l Log) lastEvent(ctx context.Context) (store.Witness, error) {
	rows, err := query.New(l.db).LastEvent(ctx)
	if len(rows) == 0 {
		return store.Witness{}, err
	}
	return store.Witness(rows[0]), nil
}

// firstInDoubt returns the first of the holes that has a row all the same, or zero.
// An XA transaction can give up its gate once it is prepared, but not its rows.
func (l Log) firstInDoubt(ctx context.Context, holes store.Set) (first int64, _ error) {
	if len(holes) == 0 {
		return 0, nil
	}
	err := peek(ctx, l.db, func(tx *sql.Tx) error {
		holes, err := withoutEmptyHoles(ctx, query.New(tx), holes)
		if err != nil {
			return err
		}
		found, err := queryEach(ctx, tx, (*query.Queries).FirstPosition, holes, func(r store.Range) query.FirstPositionParams {
			return query.FirstPositionParams{Start: r.From, Stop: r.To}
		})
		if len(found) > 0 {
			first = found[0]
		}
		return err
	})
	return first, err
}

// Probe implements [store.Prober]. A commit leaves no trace but its rows, so while
// there is a hole or an uncommitted row, every probe calls for a read.
func (l Log) Probe(ctx context.Context, last store.Mark, unread store.Set) (store.Mark, error) {
	open := len(unread) != 1
	if !open && (last.Head == "" || last.Open != "") {
		first, err := l.firstInDoubt(ctx, unread) // which the binlog may have announced
		if err != nil {
			return store.Mark{}, err
		}
		open = first > 0
	}
	if open {
		return store.Mark{Head: rand.Text(), Open: "some"}, nil
	}
	end, err := l.lastEvent(ctx)
	return store.Mark{Head: fmt.Sprint(end)}, err
}

// peek runs work where it sees the rows that are not committed too.
func peek(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	return sqltx.InTxWith(ctx, db, &sql.TxOptions{Isolation: sql.LevelReadUncommitted, ReadOnly: true}, work)
}
