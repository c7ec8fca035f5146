package codec

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"unicode/utf8"
)

const (
	notUTF8 = "is not valid UTF-8"
	hasNUL  = "must not contain NUL"
)

// String is the codec of a string.
func String(v *string, s *Stream) {
	if s.reading {
		*v = string(s.readText("a string"))
	} else {
		s.writeText(*v)
	}
}

func (s *Stream) writeText(text string) {
	s.data = append(s.data, '"')
	out, start := s.data, 0
	var bits byte
	for i := range len(text) {
		b := text[i]
		if bits |= b; b >= ' ' && b != '"' && b != '\\' {
			continue
		}
		out, start = append(out, text[start:i]...), i+1
		switch {
		case b >= ' ':
			out = append(out, '\\', b)
		case b == '\n':
			out = append(out, `\n`...)
		case b == 0 && s.strict:
			s.failf(hasNUL)
		default:
			out = fmt.Appendf(out, `\u%04x`, b)
		}
	}
	if bits >= utf8.RuneSelf && !utf8.ValidString(text) {
		s.failf(notUTF8)
	}
	s.data = append(append(out, text[start:]...), '"')
}

// Enum is the codec of an enum. Only [Validate] refuses an unknown value.
func Enum[T interface {
	~string
	Known() bool
}](v *T, s *Stream) {
	if s.reading {
		*v = T(s.readText("a string"))
	} else {
		s.writeText(string(*v))
	}
	if s.strict && !(*v).Known() {
		s.failf("%.64q is not one of the enum's values", string(*v))
	}
}

// Bool is the codec of a bool.
func Bool(v *bool, s *Stream) {
	if !s.reading {
		s.data = strconv.AppendBool(s.data, *v)
	} else if *v = s.accept("true"); !*v && !s.accept("false") {
		s.want("true or false")
	}
}

// Bytes is the codec of bytes, as padded base64.
func Bytes(v *[]byte, s *Stream) {
	if !s.reading {
		s.data = append(base64.StdEncoding.AppendEncode(append(s.data, '"'), *v), '"')
		return
	}
	var err error
	if *v, err = base64.StdEncoding.AppendDecode([]byte{}, s.readText("base64")); err != nil {
		s.failf("must be base64")
	}
}
