package sqlite

import (
	"context"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/plain"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/sqlite/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

func (a admin) Survey(ctx context.Context) (survey store.Survey, err error) {
	err = read(ctx, a.db, func(q *query.Queries) error {
		pruned, err := q.PrunedThrough(ctx)
		if err != nil {
			return err
		}
		at := now()
		survey.Now, survey.PrunedThrough = plain.TimeAt(at), plain.TimeAt(pruned)
		if survey.Cursors, err = surveyCursors(ctx, q); err != nil {
			return err
		}
		relays, err := q.SurveyRelays(ctx, at)
		if err != nil {
			return err
		}
		for _, r := range relays {
			survey.Relays = append(survey.Relays,
				store.LivingRelay{Destination: r.Destination, Name: r.Relay, Lanes: store.Lanes(r.Lanes), Outage: r.Outage, Halted: r.Halted})
		}
		pauses, err := q.SurveyPauses(ctx)
		for _, p := range pauses {
			survey.Pauses = append(survey.Pauses, store.Paused{Destination: p.Destination, Operator: p.Operator, Reason: p.Reason, Since: plain.TimeAt(p.PausedAt)})
		}
		return err
	})
	return survey, err
}

func surveyCursors(ctx context.Context, q *query.Queries) ([]store.DestinationCursor, error) {
	rows, err := q.ListCursors(ctx)
	if err != nil {
		return nil, err
	}
	cursors, sets := make([]store.DestinationCursor, len(rows)), make(map[int64]store.Set)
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

func (admin) OpenWriters(context.Context) ([]store.OpenWriter, error) { return nil, nil }

func (a admin) CountUnread(ctx context.Context, destination string, cursor store.Cursor, limit int) (unread store.Unread, err error) {
	err = read(ctx, a.db, func(q *query.Queries) error {
		for _, r := range cursor.Todo {
			row, err := q.CountUnread(ctx, query.CountUnreadParams{
				Destination: destination, Lanes: int64(cursor.Lanes), Start: r.From, Stop: r.To, MaxRows: int64(limit - unread.Seen),
			})
			if err != nil {
				return err
			}
			if row.Seen > 0 {
				unread.LastPosition, unread.LastTime = row.LastPosition, plain.TimeAt(row.LastTime)
			}
			if unread.Count == 0 {
				unread.Oldest = plain.TimeAt(row.Oldest)
			}
			unread.Seen += int(row.Seen)
			unread.Count += int(row.Routed)
		}
		return nil
	})
	return unread, err
}

func (a admin) CountParked(ctx context.Context, destination string, limit int) (store.ParkedCounts, error) {
	row, err := query.New(a.db).CountParked(ctx, query.CountParkedParams{Destination: destination, MaxRows: int64(limit)})
	return store.ParkedCounts{
		Rows: int(row.Parked), Retrying: int(row.Retrying), Held: int(row.Held), Dead: int(row.Dead),
		Oldest: plain.TimeAt(row.Oldest), Requests: int(row.Requests),
	}, err
}
