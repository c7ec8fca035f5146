package codec

import (
	"time"
)

// Timestamp is the codec of an instant, in RFC 3339.
func Timestamp(v *time.Time, s *Stream) {
	const what = "an RFC 3339 timestamp in the years 0 to 9999"
	instant := *v
	// RFC 3339 would drop the seconds of a historical offset, and so move the instant.
	if _, offset := instant.Zone(); offset%60 != 0 {
		instant = instant.UTC()
	}
	if s.reading {
		Text(v, s, what)
	} else {
		Text(&instant, s, what)
	}
}

// Text is the codec of a type whose text needs no escapes. Errors call it what.
func Text[P interface {
	AppendText([]byte) ([]byte, error)
	UnmarshalText([]byte) error
}](v P, s *Stream, what string) {
	var err error
	if s.reading {
		err = v.UnmarshalText(s.readText(what))
	} else {
		s.data, err = v.AppendText(append(s.data, '"'))
		s.data = append(s.data, '"')
	}
	if err != nil {
		s.failf("must be %s", what)
	}
}
