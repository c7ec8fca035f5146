// Package plain is what the stores on MySQL and SQLite share. They keep only numbers and
// text, and do in Go what PostgreSQL does with timestamps, arrays and JSON.
package plain

import "time"

// TimeAt reads a stored time: microseconds since 1970, or 0 for none.
func TimeAt(instant int64) time.Time {
	if instant == 0 {
		return time.Time{}
	}
	return time.UnixMicro(instant).UTC()
}

// InstantOf is the reverse of [TimeAt].
func InstantOf(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}
