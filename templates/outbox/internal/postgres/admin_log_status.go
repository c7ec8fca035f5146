package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/postgres/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

func (a admin) Survey(ctx context.Context) (store.Survey, error) {
	var survey store.Survey
	snapshot := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	err := pgx.BeginTxFunc(ctx, a.plain.db, snapshot, func(tx pgx.Tx) error {
		q := query.New(tx)
		clock, err := q.SurveyClock(ctx)
		if err != nil {
			return err
		}
		survey.Now, survey.PrunedThrough = clock.Now, unlessEpoch(clock.PrunedThrough)
		if survey.Cursors, err = surveyCursors(ctx, q); err != nil {
			return err
		}
		relays, err := q.SurveyRelays(ctx)
		if err != nil {
			return err
		}
		survey.Relays = store.Convert(relays, func(row *query.SurveyRelaysRow) store.LivingRelay {
			return store.LivingRelay{
				Destination: row.Destination, Name: row.Relay, Lanes: store.Lanes(row.Lanes),
				Outage: row.Outage, Stream: row.Stream, Halted: row.Halted,
			}
		})
		pauses, err := q.SurveyPauses(ctx)
		survey.Pauses = store.Convert(pauses, func(row *query.SurveyPausesRow) store.Paused { return store.Paused(*row) })
		return err
	})
	return survey, err
}

func surveyCursors(ctx context.Context, q *query.Queries) ([]store.DestinationCursor, error) {
	rows, err := q.SurveyCursors(ctx)
	if err != nil {
		return nil, err
	}
	cursors := make([]store.DestinationCursor, len(rows))
	sets := make(map[int64]store.Set)
	for i, row := range rows {
		todo, err := loadTodo(ctx, q, sets, row.TodoID)
		if err != nil {
			return nil, err
		}
		cursors[i] = store.DestinationCursor{Destination: row.Destination, Cursor: store.Cursor{
			Lanes: store.Lanes(row.Lanes), Todo: todo, Witness: store.Witness{Position: row.WitnessPosition, ID: row.WitnessID},
		}}
	}
	return cursors, nil
}

func (a admin) OpenWriters(ctx context.Context) ([]store.OpenWriter, error) {
	rows, err := query.New(a.plain.db).DescribeWriters(ctx)
	return store.Convert(rows, func(row *query.DescribeWritersRow) store.OpenWriter {
		return store.OpenWriter{Name: row.Name, Process: int(row.Pid), Description: row.Description, Since: unlessEpoch(row.Since), Remedy: row.Remedy}
	}), err
}

func (a admin) CountUnread(ctx context.Context, destination string, cursor store.Cursor, limit int) (store.Unread, error) {
	params := query.CountUnreadParams{Destination: destination, Lanes: int32(cursor.Lanes), MaxRows: int32(limit)}
	params.Starts, params.Stops = splitRanges(cursor.Todo)
	row, err := ask(ctx, a, (*query.Queries).CountUnread, params)
	if err != nil {
		return store.Unread{}, err
	}
	return store.Unread{
		Seen: int(row.Seen), LastPosition: row.LastPosition, LastTime: unlessEpoch(row.LastTime),
		Count: int(row.Routed), Oldest: unlessEpoch(row.Oldest),
	}, nil
}

func (a admin) CountParked(ctx context.Context, destination string, limit int) (store.ParkedCounts, error) {
	row, err := ask(ctx, a, (*query.Queries).CountParked, query.CountParkedParams{Destination: destination, MaxRows: int32(limit)})
	if err != nil {
		return store.ParkedCounts{}, err
	}
	return store.ParkedCounts{
		Rows: int(row.Parked), Retrying: int(row.Retrying), Held: int(row.Held), Dead: int(row.Dead),
		Oldest: unlessEpoch(row.Oldest), Requests: int(row.Requests),
	}, nil
}

// unlessEpoch reads a column in which the epoch stands for no time.
func unlessEpoch(t time.Time) time.Time {
	if t.Unix() == 0 {
		return time.Time{}
	}
	return t
}
