package contender

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/outboxgen/outboxgen/bench/workload"
)

// PlainEndToEnd is the usual recipe: a transaction that locks one event, posts it
// and marks it; and at the other end a transaction with a dedup row. It keeps no order.
var PlainEndToEnd = plainEndToEnd(8).or(plainEndToEnd(1), plainEndToEnd(4))

func plainEndToEnd(workers int) Contender {
	return Contender{
		Name:     "plain",
		Settings: fmt.Sprintf("a transaction for each event at both ends, unsigned, %d workers", workers),
		Open: func(ctx context.Context, pool *pgxpool.Pool) (Outbox, error) {
			_, err := pool.Exec(ctx, plainTable+unsentIndex+invoicesTable+`CREATE TABLE handled (id text PRIMARY KEY)`)
			return plainWebhook{pool: pool, workers: workers}, err
		},
	}
}

type plainWebhook struct {
	plainEmitter
	pool    *pgxpool.Pool
	workers int
}

func (o plainWebhook) Relay(ctx context.Context, sink Sink) error {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := o.receive(r, sink); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}))
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: o.workers}}
	group, ctx := errgroup.WithContext(ctx)
	for range o.workers {
		group.Go(func() error { return poll(ctx, func() (int, error) { return o.sendOne(ctx, client, server.URL) }) })
	}
	return group.Wait()
}

func (o plainWebhook) sendOne(ctx context.Context, client *http.Client, url string) (found int, err error) {
	err = pgx.BeginFunc(ctx, o.pool, func(tx pgx.Tx) error {
		var id string
		var payload []byte
		if err := tx.QueryRow(ctx, `UPDATE events SET sent_at = now() WHERE position = (
			SELECT position FROM events WHERE sent_at IS NULL ORDER BY position LIMIT 1 FOR UPDATE SKIP LOCKED)
			RETURNING id::text, payload`).Scan(&id, &payload); err != nil {
			return err
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(payload))
		if err != nil {
			return err
		}
		request.Header.Set("Idempotency-Key", id)
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if answer, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
			return fmt.Errorf("the receiver answered %s", answer)
		}
		return nil
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil
	}
	return 1, err
}

func (o plainWebhook) receive(r *http.Request, sink Sink) error {
	var order workload.Order
	if err := json.NewDecoder(r.Body).Decode(&order); err != nil {
		return err
	}
	return pgx.BeginFunc(r.Context(), o.pool, func(tx pgx.Tx) error {
		added, err := tx.Exec(r.Context(), `INSERT INTO handled VALUES ($1) ON CONFLICT DO NOTHING`, r.Header.Get("Idempotency-Key"))
		if err != nil || added.RowsAffected() == 0 {
			return err
		}
		_, err = tx.Exec(r.Context(), addInvoice, [16]byte(order.OrderID), order.CustomerID)
		sink([]byte(order.CustomerID))
		return err
	})
}
