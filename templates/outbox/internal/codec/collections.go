package codec

const repeatedKey = "is given twice"

func (s *Stream) readItems(read func()) {
	s.enter("[", "a list")
	for i := 0; s.more(i == 0, "]"); i++ {
		if read(); s.failedAtIndex(i) {
			return
		}
	}
}

func (s *Stream) readMembers(read func(key []byte)) {
	s.enter("{", "an object")
	for key, ok := s.nextKey(true); ok; key, ok = s.nextKey(false) {
		if read(key); s.err != nil {
			s.failedAt(string(key))
			return
		}
	}
}

// separate writes the comma before an item or member, unless it is the first.
func (s *Stream) separate() {
	if last := s.data[len(s.data)-1]; last != '[' && last != '{' {
		s.data = append(s.data, ',')
	}
}

func (s *Stream) writeKey(key string) bool {
	s.separate()
	s.writeText(key)
	s.data = append(s.data, ':')
	return s.err == nil
}

func (s *Stream) leave(bracket byte) {
	s.depth--
	if s.data = append(s.data, bracket); len(s.data) > maxBytes {
		s.failf("takes the payload past %d MiB, the most that max_payload_bytes can allow", maxBytes>>20)
	}
}
