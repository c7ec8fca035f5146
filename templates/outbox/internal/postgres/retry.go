package postgres

import (
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/store"
)

func timeOrZero(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return *t
}

func hashColumn(keys []store.KeyHash) []int64 {
	return store.Convert(keys, func(key store.KeyHash) int64 { return int64(key) })
}
