package admin

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox"
)

const (
	sampleInterval = 30 * time.Second
	chartMinutes   = 60
	chartHeight    = 100
	// lateAfter is the lag that the page marks, and the least that fills a chart.
	lateAfter = 30 * time.Second
)

// lagHistory has the highest lag of each destination in each minute of the last hour.
type lagHistory struct {
	mu    sync.Mutex
	peaks map[routeMinute]time.Duration
}

type routeMinute struct {
	name   string
	minute int64
}

func minuteOf(t time.Time) int64 { return t.Unix() / 60 }

func (h *lagHistory) sample(ctx context.Context, read func(context.Context) (outbox.Status, error)) {
	ticker := time.NewTicker(sampleInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		bounded, cancel := context.WithTimeout(ctx, sampleInterval)
		if status, err := read(bounded); err == nil { // a failure shows as a gap
			h.record(status)
		}
		cancel()
	}
}

func (h *lagHistory) record(status outbox.Status) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.peaks == nil {
		h.peaks = make(map[routeMinute]time.Duration)
	}
	now := minuteOf(status.Time)
	maps.DeleteFunc(h.peaks, func(at routeMinute, _ time.Duration) bool { return at.minute <= now-chartMinutes })
	for _, d := range status.Destinations {
		at := routeMinute{d.Name, now}
		h.peaks[at] = max(h.peaks[at], d.Lag())
	}
}

type chart struct {
	Peak time.Duration
	Bars []bar
}

type bar struct {
	X, Y, Height int
	Minute       time.Time
	Lag          time.Duration
	// Inferred marks a minute with no sample, in which the oldest undelivered event was already waiting.
	Inferred bool
}

// Late reports whether the minute's lag is marked.
func (b bar) Late() bool { return b.Lag > lateAfter }

func (h *lagHistory) chart(d outbox.RouteStatus, now time.Time) (c chart) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for x := range chartMinutes {
		minute := minuteOf(now) - chartMinutes + 1 + int64(x)
		lag, sampled := h.peaks[routeMinute{d.Name, minute}]
		b := bar{X: x, Minute: time.Unix(minute*60, 0).UTC(), Lag: lag, Inferred: !sampled}
		if !sampled {
			if b.Lag = b.Minute.Add(time.Minute).Sub(d.Oldest); d.Oldest.IsZero() || b.Lag <= 0 {
				continue
			}
		}
		c.Peak, c.Bars = max(c.Peak, b.Lag), append(c.Bars, b)
	}
	for i := range c.Bars {
		b := &c.Bars[i]
		b.Height = max(int(chartHeight*b.Lag.Seconds()/max(c.Peak, lateAfter).Seconds()), 5) // no lag is not no sample
		b.Y = chartHeight - b.Height
	}
	return c
}
