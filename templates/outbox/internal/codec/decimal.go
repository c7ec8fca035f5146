package codec

import (
	"strings"

	"github.com/shopspring/decimal"
)

// Decimal is the codec of a decimal, as a string that keeps its scale: 1.50
// stays 1.50.
func Decimal(v *decimal.Decimal, s *Stream) {
	const what = `a decimal in a string, such as "12.50", with no exponent and at most 1000 digits`
	if s.reading {
		text := string(s.readText(what))
		if !plainDecimal(text) {
			s.failf("must be %s", what)
			return
		}
		*v = decimal.RequireFromString(text)
		return
	}
	// Formatting is what costs the gigabytes, so it comes after a rough check.
	const bitsPerDigit = 4
	if exponent := v.Exponent(); -maxDigits <= exponent && exponent <= maxDigits && v.Coefficient().BitLen() <= bitsPerDigit*maxDigits {
		if text := v.StringFixed(max(-exponent, 0)); plainDecimal(text) {
			s.writeText(text)
			return
		}
	}
	s.failf("has more than %d digits", maxDigits)
}

func plainDecimal(text string) bool {
	digits := func(part string) bool {
		return part != "" && !strings.ContainsFunc(part, func(r rune) bool { return r < '0' || r > '9' })
	}
	whole, fraction, pointed := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return len(whole)+len(fraction) <= maxDigits && digits(whole) && (!pointed || digits(fraction))
}
