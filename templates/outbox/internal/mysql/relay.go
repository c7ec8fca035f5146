package mysql

import (
	"context"
	"database/sql"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// Log is the outbox as a relay uses it.
type Log struct{ db *sql.DB }

var _ store.Log = Log{}

// NewLog returns the log that is kept in db.
func NewLog(db *sql.DB) Log { return Log{db} }

// CheckSchema implements [store.Log].
func (l Log) CheckSchema(ctx context.Context) error { return checkSchema(ctx, l.db) }

func itself[Params any](params Params) Params { return params }
