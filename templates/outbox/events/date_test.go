package events

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestADayWithNoMidnightStartsWhenItsClocksDo(t *testing.T) {
	for _, c := range []struct {
		zone string
		day  Date
		want string
	}{
		{"America/Sao_Paulo", Date{2018, time.November, 4}, "2018-11-04T01:00:00-02:00"},
		{"Asia/Beirut", Date{2021, time.March, 28}, "2021-03-28T01:00:00+03:00"},
		{"America/Sao_Paulo", Date{2018, time.November, 3}, "2018-11-03T00:00:00-03:00"},
		{"America/Sao_Paulo", Date{2018, time.November, 31}, "2018-12-01T00:00:00-02:00"},
	} {
		loc, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		if got := c.day.In(loc).Format(time.RFC3339); got != c.want {
			t.Errorf("%v in %s starts at %s, want %s", c.day, c.zone, got, c.want)
		}
	}
}
