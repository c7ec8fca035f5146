package codec

import (
	"github.com/shopspring/decimal"
)

// MinDecimal refuses a decimal below least.
func MinDecimal(c Codec[decimal.Decimal], least string) Codec[decimal.Decimal] {
	return func(v *decimal.Decimal, s *Stream) {
		if c(v, s); s.err == nil && v.LessThan(decimal.RequireFromString(least)) {
			s.failf(belowMin, least)
		}
	}
}

// MaxDecimal refuses a decimal above most.
func MaxDecimal(c Codec[decimal.Decimal], most string) Codec[decimal.Decimal] {
	return func(v *decimal.Decimal, s *Stream) {
		if c(v, s); s.err == nil && v.GreaterThan(decimal.RequireFromString(most)) {
			s.failf(aboveMax, most)
		}
	}
}
