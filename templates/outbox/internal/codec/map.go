package codec

import (
	"maps"
	"slices"
)

// Map is the codec of a map, written in the order of its keys. A nil one is
// written as {}.
func Map[T any](value Codec[T]) Codec[map[string]T] {
	return func(v *map[string]T, s *Stream) { dictionary(v, s, value) }
}

func dictionary[T any](v *map[string]T, s *Stream, value Codec[T]) {
	var held, zero T
	if s.reading {
		*v = map[string]T{}
		s.readMembers(func(key []byte) {
			if _, repeated := (*v)[string(key)]; repeated {
				s.failf(repeatedKey)
				return
			}
			held = zero
			value(&held, s)
			(*v)[string(key)] = held
		})
		return
	}
	if !s.enter("{", "") {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(*v)) {
		if held = (*v)[key]; s.writeKey(key) {
			value(&held, s)
		}
		if s.failedAt(key) {
			return
		}
	}
	s.leave('}')
}

// OptionalMap lists a map that is absent when nil.
func OptionalMap[T any](s *Stream, name string, v *map[string]T, c Codec[map[string]T]) {
	Field(s, name, v, c, false, *v != nil)
}
