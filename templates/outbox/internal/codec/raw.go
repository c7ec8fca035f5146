package codec

import (
	"bytes"
	"encoding/json"
)

// JSON is the codec of any JSON value. A nil one is written as null.
func JSON(v *json.RawMessage, s *Stream) {
	switch {
	case s.reading:
		*v = bytes.Clone(s.span(func() { s.skip(keeping) }))
	case len(*v) == 0:
		s.data = append(s.data, "null"...)
	default:
		s.embed(*v, func(r *Stream) { r.skip(keeping) })
	}
}

// span returns the bytes that read consumes.
func (s *Stream) span(read func()) []byte {
	s.peek()
	start := s.at
	read()
	return s.data[start:s.at]
}

// embed writes JSON that was made elsewhere, if check can read it.
func (s *Stream) embed(data []byte, check func(*Stream)) {
	r := &Stream{reading: true, strict: s.strict, data: data, depth: s.depth}
	check(r)
	if r.finish(); r.err != nil {
		s.err = r.err
		return
	}
	out := bytes.NewBuffer(s.data)
	if err := json.Compact(out, data); err != nil {
		s.failf("%v", err)
	}
	s.data = out.Bytes()
}
