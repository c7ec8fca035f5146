package mysql

import (
	"context"
	"slices"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/plain"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

func (a admin) Survey(ctx context.Context) (survey store.Survey, err error) {
	err = read(ctx, a.db, func(t txn) error {
		pruned, err := t.PrunedThrough(ctx)
		if err != nil {
			return err
		}
		survey.Now, survey.PrunedThrough = plain.TimeAt(t.now), plain.TimeAt(pruned)
		lanes, err := t.SurveyCursors(ctx)
		if err != nil {
			return err
		}
		if survey.Cursors, err = surveyCursors(ctx, t, lanes); err != nil {
			return err
		}
		if survey.Relays, err = surveyRelays(ctx, t, lanes); err != nil {
			return err
		}
		pauses, err := t.SurveyPauses(ctx)
		survey.Pauses = store.Convert(pauses, func(row query.SurveyPausesRow) store.Paused {
			return store.Paused{Destination: row.Destination, Operator: row.Operator, Reason: row.Reason, Since: plain.TimeAt(row.PausedAt)}
		})
		return err
	})
	return survey, err
}

func surveyCursors(ctx context.Context, t txn, lanes []query.SurveyCursorsRow) (groups []store.DestinationCursor, _ error) {
	cursors, err := loadCursors(ctx, t, store.Convert(lanes, func(lane query.SurveyCursorsRow) query.LockFreeLaneRow { return query.LockFreeLaneRow(lane) }))
	for i, cursor := range cursors {
		alike := slices.IndexFunc(groups, func(g store.DestinationCursor) bool {
			return g.Destination == lanes[i].Destination && g.Witness == cursor.Witness && g.Todo.Equal(cursor.Todo)
		})
		if alike < 0 {
			groups = append(groups, store.DestinationCursor{Destination: lanes[i].Destination, Cursor: cursor})
		} else {
			groups[alike].Lanes |= cursor.Lanes
		}
	}
	return groups, err
}

func surveyRelays(ctx context.Context, t txn, lanes []query.SurveyCursorsRow) (living []store.LivingRelay, _ error) {
	rows, err := t.SurveyRelays(ctx)
	for _, row := range rows {
		relay := store.LivingRelay{Destination: row.Destination, Name: row.Relay, Outage: row.Outage, Stream: row.Stream, Halted: row.Halted}
		for _, lane := range lanes {
			if lane.Destination == row.Destination && lane.Owner == row.Relay && lane.LeaseUntil > t.now {
				relay.Lanes |= 1 << lane.Lane
			}
		}
		// A relay that is stopping has left the roster, but sends for as long as it has lanes.
		if row.AliveUntil > t.now || relay.Lanes != 0 {
			living = append(living, relay)
		}
	}
	return living, err
}

func (admin) OpenWriters(context.Context) ([]store.OpenWriter, error) { return nil, nil }

func (a admin) CountUnread(ctx context.Context, destination string, cursor store.Cursor, limit int) (unread store.Unread, err error) {
	err = read(ctx, a.db, func(t txn) error {
		var last, oldest instant
		for todo := range slices.Chunk(cursor.Todo, statementRows) {
			left := int32(limit - unread.Seen)
			rows, err := queryEach(ctx, t.db, (*query.Queries).ListUnread, todo, func(r store.Range) query.ListUnreadParams {
				return query.ListUnreadParams{Destination: []byte(destination), Start: r.From, Stop: r.To, Limit: left}
			})
			if err != nil {
				return err
			}
			for _, row := range rows {
				unread.Seen, unread.LastPosition, last = unread.Seen+1, row.Position, max(last, row.CreatedAt)
				if row.Routed && cursor.Lanes.Has(store.KeyHash(row.KeyHash).Lane()) {
					if unread.Count++; oldest == 0 || row.CreatedAt < oldest {
						oldest = row.CreatedAt
					}
				}
			}
		}
		unread.LastTime, unread.Oldest = plain.TimeAt(last), plain.TimeAt(oldest)
		return nil
	})
	return unread, err
}

func (a admin) CountParked(ctx context.Context, destination string, limit int) (counts store.ParkedCounts, err error) {
	err = read(ctx, a.db, func(t txn) error {
		rows, err := t.OldestParked(ctx, query.OldestParkedParams{Destination: destination, Limit: int32(limit)})
		if err != nil {
			return err
		}
		if len(rows) > 0 {
			counts.Oldest = plain.TimeAt(rows[0].CreatedAt)
		}
		for _, row := range rows {
			plain.Count(&counts, plain.StateOf(row.Dead, row.Tries > 0, row.NextAttemptAt == 0))
		}
		dead, err := t.CountDead(ctx, query.CountDeadParams{Destination: destination, Limit: int32(limit)})
		if err != nil {
			return err
		}
		requests, err := t.CountRequests(ctx, query.CountRequestsParams{Destination: destination, Limit: int32(limit)})
		counts.Dead, counts.Requests = int(dead), int(requests)
		return err
	})
	return counts, err
}
