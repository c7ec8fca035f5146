package mysql

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/mysql/query"
	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

var errNoGates = errors.New(`outbox_gates has lost the rows that its migration gave it; ` +
	`run that migration again, as Migrate does after: DELETE FROM outbox_migrations WHERE name = 'events'`)

type appender struct{ tx query.DBTX }

// NewAppender returns the log as the transaction tx writes to it.
func NewAppender(tx query.DBTX) store.Appender { return appender{tx} }

func (a appender) Append(ctx context.Context, events []store.NewEvent) error {
	if len(events) == 0 {
		return nil
	}
	err := a.appendThroughGate(ctx, rowOf(events[0]))
	switch {
	case isError(err, erNoSuchTable):
		return fmt.Errorf("%w: %w", store.ErrNotMigrated, err)
	case isError(err, erNullColumn):
		return errNoGates
	case err == nil:
		_, err = execEach(ctx, a.tx, (*query.Queries).AppendEvent, events[1:], rowOf)
	}
	return err
}

func (a appender) appendThroughGate(ctx context.Context, row query.AppendEventParams) error {
	gate, err := keptGate(ctx, a.tx)
	if err != nil {
		return err
	}
	return query.New(a.tx).AppendFirstEvent(ctx, query.AppendFirstEventParams{
		Gate: gate, KeyHash: row.KeyHash, Size: row.Size, Routes: row.Routes,
		ID: row.ID, Type: row.Type, Aggregate: row.Aggregate, Key: row.Key, Headers: row.Headers, Payload: row.Payload,
	})
}

func rowOf(e store.NewEvent) query.AppendEventParams {
	return query.AppendEventParams{
		KeyHash: int64(e.KeyHash), Size: e.Size(), Routes: strings.Join(e.Routes, ","),
		ID: e.ID, Type: e.Type, Aggregate: e.Aggregate, Key: e.Key, Headers: e.Headers, Payload: e.Payload,
	}
}
