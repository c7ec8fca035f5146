package codec

// Nullable is the codec of a value that is null when nil.
func Nullable[T any](c Codec[T]) Codec[*T] {
	return func(v **T, s *Stream) {
		if !s.null(*v == nil) {
			pointer(c)(v, s)
		}
	}
}

// NullableList is the codec of a list or bytes that is null when nil.
func NullableList[T any](c Codec[[]T]) Codec[[]T] {
	return func(v *[]T, s *Stream) {
		if !s.null(*v == nil) {
			c(v, s)
		}
	}
}

// NullableMap is the codec of a map that is null when nil.
func NullableMap[T any](c Codec[map[string]T]) Codec[map[string]T] {
	return func(v *map[string]T, s *Stream) {
		if !s.null(*v == nil) {
			c(v, s)
		}
	}
}

// null writes null if isNil, or reads it if it comes, and reports whether it did.
func (s *Stream) null(isNil bool) bool {
	if s.reading {
		return s.accept("null")
	}
	if isNil {
		s.data = append(s.data, "null"...)
	}
	return isNil
}
