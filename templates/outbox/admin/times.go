package admin

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// parseDuration also takes whole days.
func parseDuration(text string) (time.Duration, error) {
	if number, found := strings.CutSuffix(text, "d"); found {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return time.Duration(days) * day, nil
		}
	}
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return d, nil
	}
	return 0, errors.New("it must be a duration, such as 30s, 90m, 12h or 7d")
}

// timeLayouts include what these commands and psql print.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", "2006-01-02T15:04:05Z07", time.DateOnly,
}

func parseTime(text string) (time.Time, error) {
	now := time.Now()
	switch text = strings.TrimSpace(text); text {
	case "today":
		return now.Truncate(day), nil
	case "yesterday":
		return now.Truncate(day).Add(-day), nil
	}
	if age, err := parseDuration(text); err == nil {
		return now.Add(-age), nil
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("it must be a time, such as 2027-01-02T03:04:05Z, 2027-01-02, yesterday, or 90m for that long ago")
}
