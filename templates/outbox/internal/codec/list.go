package codec

// List is the codec of a list. A nil one is written as [].
func List[T any](item Codec[T]) Codec[[]T] {
	return func(v *[]T, s *Stream) { list(v, s, item) }
}

func list[T any](v *[]T, s *Stream, item Codec[T]) {
	if s.reading {
		*v = []T{}
		s.readItems(func() {
			var zero T
			*v = append(*v, zero)
			item(&(*v)[len(*v)-1], s)
		})
		return
	}
	if !s.enter("[", "") {
		return
	}
	for i := range *v {
		s.separate()
		if item(&(*v)[i], s); s.failedAtIndex(i) {
			return
		}
	}
	s.leave(']')
}
