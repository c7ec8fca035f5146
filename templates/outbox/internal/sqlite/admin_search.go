package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/plain"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqlite/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

// search is [plain.Search] on one snapshot.
func search[Row, Match any](ctx context.Context, db *sql.DB, s store.Search,
	next func(*query.Queries) ([]Row, error), take func(Row) (Match, *store.Event),
) (matches []Match, err error) {
	err = read(ctx, db, func(q *query.Queries) (err error) {
		matches, err = plain.Search(s, func() ([]Row, error) { return next(q) }, take)
		return err
	})
	return matches, err
}

// list is values as the queries take them: a JSON array, or null for nil.
func list[T ~string | ~int64](values []T) string {
	text, _ := json.Marshal(values) // which cannot fail on these types
	return string(text)
}
