package mysql

import (
	"cmp"
	"context"
	"slices"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

func requestedLanes(ctx context.Context, t txn, destination string) (lanes store.Lanes, _ error) {
	for from := 0; ; {
		next, err := t.FirstRequestedLane(ctx, query.FirstRequestedLaneParams{Destination: destination, Lane: from})
		if len(next) == 0 {
			return lanes, err
		}
		lanes, from = lanes|1<<next[0], next[0]+1
	}
}

// Requests implements [store.Log].
func (l Log) Requests(ctx context.Context, destination string, lanes store.Lanes, limit int) (requests []store.Request, err error) {
	err = read(ctx, l.db, func(t txn) error {
		for lane := range lanes.All() {
			rows, err := t.PendingRequests(ctx, query.PendingRequestsParams{Destination: destination, Lane: lane, Limit: int32(limit - len(requests))})
			for _, row := range rows {
				requests = append(requests, store.Request{
					Number: row.Number, Action: store.Action(row.Action), Ref: store.Ref{KeyHash: store.KeyHash(row.KeyHash), Seq: row.Seq},
					Found: row.Tries.Valid, Failed: row.Tries.Int32 > 0, HoldsKey: row.HoldsKey.Bool, LastSeq: row.LastSeq,
				})
			}
			if err != nil || len(requests) == limit {
				return err
			}
		}
		return nil
	})
	slices.SortFunc(requests, func(a, b store.Request) int { return cmp.Compare(a.Number, b.Number) })
	return requests, err
}

func revive(ctx context.Context, t txn, destination string, revivals []store.Revival) error {
	if _, err := execEach(ctx, t.db, (*query.Queries).ReviveParked, revivals, func(r store.Revival) query.ReviveParkedParams {
		return query.ReviveParkedParams{Now: t.now, Destination: destination, KeyHash: int64(r.KeyHash), Seq: r.Seq}
	}); err != nil {
		return err
	}
	moving := slices.DeleteFunc(slices.Clone(revivals), func(r store.Revival) bool { return r.NewSeq == r.Seq })
	if _, err := execEach(ctx, t.db, (*query.Queries).CopyRevived, moving, func(r store.Revival) query.CopyRevivedParams {
		return query.CopyRevivedParams{NewSeq: r.NewSeq, Destination: destination, KeyHash: int64(r.KeyHash), Seq: r.Seq}
	}); err != nil {
		return err
	}
	return finish(ctx, t, destination, store.Convert(moving, func(r store.Revival) store.Ref { return r.Ref }))
}

func answer(ctx context.Context, t txn, answers []store.Answer) error {
	for _, outcome := range []string{"applied", "missed"} {
		alike := slices.DeleteFunc(slices.Clone(answers), func(a store.Answer) bool { return a.Applied != (outcome == "applied") })
		if _, err := execEach(ctx, t.db, (*query.Queries).AnswerRequest, alike, func(a store.Answer) query.AnswerRequestParams {
			return query.AnswerRequestParams{Outcome: outcome, AnsweredAt: t.now, Number: a.Number}
		}); err != nil {
			return err
		}
	}
	return nil
}
