package codec

// object is the state of the struct being read. Reading runs through the list of
// fields, each taking the pending key if it is its own, until the keys run out:
// once, if they come in the order declared.
type object struct {
	key     []byte
	pending bool   // key has been read, and its value has not
	taken   bool   // a field took a key on this run
	missing string // the first required field that this run found unset
	field   int    // the position in the list
	seen    uint64
	seenFar map[int]bool // the fields that seen has no bit for
}

func (o *object) has(field int) bool {
	if field < 64 {
		return o.seen&(1<<field) != 0
	}
	return o.seenFar[field]
}

func (o *object) add(field int) {
	if field < 64 {
		o.seen |= 1 << field
		return
	}
	if o.seenFar == nil {
		o.seenFar = make(map[int]bool)
	}
	o.seenFar[field] = true
}

// Struct is the codec of a type whose method fields lists its fields. Reading
// passes over keys that it does not know.
func Struct[T any](fields func(*T, *Stream)) Codec[T] {
	return func(v *T, s *Stream) { structure(v, s, fields) }
}

func structure[T any](v *T, s *Stream, fields func(*T, *Stream)) {
	if !s.enter("{", "an object") {
		return
	}
	if !s.reading {
		fields(v, s)
		s.leave('}')
		return
	}
	outer, o := s.object, &s.object
	*o = object{}
	o.key, o.pending = s.nextKey(true)
	for again := true; again && s.err == nil; again = o.pending {
		o.taken, o.missing, o.field = false, "", 0
		if fields(v, s); s.err == nil && o.pending && !o.taken {
			if s.skip(ignoring); s.err != nil {
				s.failedAt(string(o.key))
			}
			o.key, o.pending = s.nextKey(false)
		}
	}
	if o.missing != "" && s.err == nil {
		s.failf(isMissing)
		s.failedAt(o.missing)
	}
	*o = outer
}

const isMissing = "is required"

// Field is one entry in a list of fields. It writes *v if present, or reads it if
// the key comes.
func Field[T any](s *Stream, name string, v *T, c Codec[T], required, present bool) {
	if s.err != nil {
		return
	}
	if !s.reading {
		if present && s.writeKey(name) {
			c(v, s)
		}
		s.failedAt(name)
		return
	}
	o := &s.object
	field := o.field
	o.field++
	if !o.pending || string(o.key) != name {
		if required && o.missing == "" && !o.has(field) {
			o.missing = name
		}
		return
	}
	if o.has(field) {
		s.failf(repeatedKey)
	} else {
		o.add(field)
		c(v, s)
	}
	if !s.failedAt(name) {
		o.taken = true
		o.key, o.pending = s.nextKey(false)
	}
}

// Required lists a field that is always there.
func Required[T any](s *Stream, name string, v *T, c Codec[T]) {
	Field(s, name, v, c, true, true)
}

// Optional lists a field that is absent when nil.
func Optional[T any](s *Stream, name string, v **T, c Codec[T]) {
	Field(s, name, v, pointer(c), false, *v != nil)
}

// OptionalList lists a list, bytes or JSON value that is absent when nil.
func OptionalList[L ~[]T, T any](s *Stream, name string, v *L, c Codec[L]) {
	Field(s, name, v, c, false, *v != nil)
}

func pointer[T any](c Codec[T]) Codec[*T] {
	return func(v **T, s *Stream) {
		if s.reading {
			*v = new(T)
		}
		c(*v, s)
	}
}
