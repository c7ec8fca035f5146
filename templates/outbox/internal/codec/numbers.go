package codec

import (
	"bytes"
	"math"
	"strconv"
)

// Int32 is the codec of an int32.
func Int32(v *int32, s *Stream) { integer(v, s, 32) }

// Int64 is the codec of an int64, which never passes through a float.
func Int64(v *int64, s *Stream) { integer(v, s, 64) }

func integer[T int32 | int64](v *T, s *Stream, bits int) {
	if !s.reading {
		s.data = strconv.AppendInt(s.data, int64(*v), 10)
		return
	}
	number, _ := s.readNumber("an integer")
	// Some languages write 3 as 3.0.
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	value, err := strconv.ParseInt(string(whole), 10, bits)
	if err != nil || len(bytes.TrimLeft(fraction, "0")) > 0 {
		s.failf("must be an integer that fits in int%d, with no exponent", bits)
	}
	*v = T(value)
}

// Float64 is the codec of a finite float64.
func Float64(v *float64, s *Stream) {
	if s.reading {
		number, _ := s.readNumber("a number")
		var err error
		if *v, err = strconv.ParseFloat(string(number), 64); err != nil {
			s.failf("must be a number that fits in float64")
		}
		return
	}
	switch size := math.Abs(*v); {
	case math.IsNaN(size) || math.IsInf(size, 0):
		s.failf("must be a finite number, not %v", *v)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		s.data = strconv.AppendFloat(s.data, *v, 'e', -1, 64)
	default:
		s.data = strconv.AppendFloat(s.data, *v, 'f', -1, 64)
	}
}
