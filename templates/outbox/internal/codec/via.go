package codec

import (
	"encoding/json"
	"reflect"
)

// Via is the codec of a user's own type T, which encoding/json turns into JSON
// that wire accepts, and back.
func Via[T, W any](wire Codec[W]) Codec[T] {
	return func(v *T, s *Stream) {
		check := func(r *Stream) {
			outer := r.foreign
			r.foreign = true
			wire(new(W), r)
			r.foreign = outer
		}
		if s.reading {
			data := s.span(func() { check(s) })
			if s.err == nil && !s.foreign {
				if err := json.Unmarshal(data, v); err != nil {
					s.failf("%.200v", err)
				}
			}
			return
		}
		data, err := json.Marshal(v)
		switch kind := reflect.TypeFor[T]().Kind(); {
		case err != nil:
			s.failf("%.200v", err)
		case string(data) == "null" && (kind == reflect.Slice || kind == reflect.Map):
			wire(new(W), s)
		default:
			s.embed(data, check)
		}
	}
}

// Wire returns a user's own value as its declared type, or zero if it is invalid.
func Wire[T, W any](v *T, wire Codec[W]) (value W) {
	if data, err := json.Marshal(v); err == nil {
		_ = Unmarshal(data, &value, wire) // Validate reports it
	}
	return value
}
