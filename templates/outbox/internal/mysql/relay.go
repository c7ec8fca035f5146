package mysql

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// Log is the outbox as a relay uses it.
type Log struct{ db *sql.DB }

var _ store.Log = Log{}

// NewLog returns the log that is kept in db.
func NewLog(db *sql.DB) Log { return Log{db} }

// CheckSchema implements [store.Log].
func (l Log) CheckSchema(ctx context.Context) error { return checkSchema(ctx, l.db) }

func splitRoutes(routes string) []string {
	return strings.FieldsFunc(routes, func(r rune) bool { return r == ',' })
}

func instantOf(t time.Time) instant {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func itself[Params any](params Params) Params { return params }
