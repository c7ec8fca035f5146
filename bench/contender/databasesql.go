package contender

import (
	"context"
	"database/sql"

	"github.com/outboxgen/outboxgen/bench/workload"
)

// sqlSteps are what a contender does on a database other than the trial's PostgreSQL.
type sqlSteps struct {
	emit  func(context.Context, *sql.Tx, []workload.Order) error
	relay func(context.Context, Sink) error
}

// scanEvents is the relay of a bare contender: one SELECT, and no record of what was sent.
func scanEvents(db *sql.DB) func(context.Context, Sink) error {
	return func(ctx context.Context, sink Sink) error {
		rows, err := db.QueryContext(ctx, "SELECT payload FROM events ORDER BY position")
		if err != nil {
			return err
		}
		defer rows.Close()
		var payload sql.RawBytes
		for rows.Next() {
			if err := rows.Scan(&payload); err != nil {
				return err
			}
			sink(payload)
		}
		return rows.Err()
	}
}
