package mysql

import (
	"context"
	"database/sql"
	"sync"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqltx"
)

// A transaction takes the gate of the moment for its first few Emits, and then keeps to one.
// A long batch would otherwise come to hold them all, and two that overlap would stop the proof.
const roamingEmits = 8

type passage struct {
	sync.Mutex
	emits int
	gate  sql.NullInt64
}

var passages sqltx.Attached[sql.Tx, passage]

// keptGate returns the gate that tx keeps to, or null for the gate of the moment.
func keptGate(ctx context.Context, db query.DBTX) (sql.NullInt64, error) {
	tx, ok := db.(*sql.Tx)
	if !ok {
		return sql.NullInt64{}, nil
	}
	p := passages.To(tx, func() *passage { return new(passage) })
	p.Lock()
	defer p.Unlock()
	if p.emits++; p.emits <= roamingEmits || p.gate.Valid {
		return p.gate, nil
	}
	gate, err := query.New(tx).PresentGate(ctx)
	p.gate = sql.NullInt64{Int64: gate, Valid: err == nil}
	return p.gate, err
}
