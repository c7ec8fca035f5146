package codec

import (
	"encoding/json"
	"strconv"
)

// purpose says why a value with no contract is being passed over.
type purpose int

const (
	ignoring     purpose = iota // only its syntax matters
	lookingAhead                // it will be read again
	keeping                     // the user will get it as it is
)

func (s *Stream) skip(why purpose) {
	switch s.peek() {
	case '{', '[':
		s.skipNested(why)
	case '"':
		if why == keeping {
			s.readText("")
		} else if literal, escaped := s.readLiteral(""); escaped && !json.Valid(literal) {
			s.malformed()
		}
	default:
		if s.accept("null") || s.accept("true") || s.accept("false") {
			return
		}
		number, exponent := s.readNumber("valid JSON")
		if why == keeping && (len(number) > maxDigits || hugeExponent(exponent)) {
			s.failf("has a number with more than %d digits", maxDigits)
		}
	}
}

func hugeExponent(exponent []byte) bool {
	if exponent == nil {
		return false
	}
	power, err := strconv.Atoi(string(exponent))
	return err != nil || power > maxDigits || power < -maxDigits
}

// skipNested remembers what it looked past. Otherwise unions within unions, each
// with its discriminator last, would scan the innermost once for every level.
func (s *Stream) skipNested(why purpose) {
	const worthRemembering = 256
	start := s.at
	if end, ok := s.ends[start]; ok && why != keeping {
		s.at = end
		return
	}
	if s.data[start] == '[' {
		s.readItems(func() { s.skip(why) })
	} else {
		s.readMembers(func([]byte) { s.skip(why) })
	}
	if why == lookingAhead && s.at-start >= worthRemembering {
		if s.ends == nil {
			s.ends = make(map[int]int)
		}
		s.ends[start] = s.at
	}
}
