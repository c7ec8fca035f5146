package events

import (
	"fmt"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox/internal/codec"
)

// Date is a day in the calendar, with no time and no zone. Its text is
// 2027-01-02. The zero Date is not a valid day.
type Date struct {
	Year  int        // from 0 to 9999
	Month time.Month // January is 1
	Day   int        // of the month, from 1
}

// DateOf returns the day on which t falls in its own location.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date{year, month, day}
}

// In returns the start of the day in loc: midnight, unless the clocks skip that.
func (d Date) In(loc *time.Location) time.Time {
	start := d.midnight(loc)
	if DateOf(start).midnight(time.UTC).Before(d.midnight(time.UTC)) { // time.Date has gone back to the eve
		_, start = start.ZoneBounds()
	}
	return start
}

func (d Date) midnight(loc *time.Location) time.Time {
	return time.Date(d.Year, d.Month, d.Day, 0, 0, 0, 0, loc)
}

// String returns the day as in 2027-01-02, even if it is not valid.
func (d Date) String() string {
	return fmt.Sprintf("%04d-%02d-%02d", d.Year, d.Month, d.Day)
}

// AppendText implements [encoding.TextAppender]. It fails for a day that is not
// in the calendar of the years 0 to 9999.
func (d Date) AppendText(text []byte) ([]byte, error) {
	start := d.midnight(time.UTC)
	if DateOf(start) != d || d.Year < 0 || d.Year > 9999 {
		return text, fmt.Errorf("%s is not a date", d)
	}
	return start.AppendFormat(text, time.DateOnly), nil
}

// MarshalText implements [encoding.TextMarshaler].
func (d Date) MarshalText() ([]byte, error) { return d.AppendText(nil) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Date) UnmarshalText(text []byte) error {
	start, err := time.Parse(time.DateOnly, string(text))
	if err == nil {
		*d = DateOf(start)
	}
	return err
}

func (d *Date) code(s *codec.Stream) { codec.Text(d, s, "a date such as 2027-01-02") }
