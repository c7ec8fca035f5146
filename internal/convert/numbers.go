package convert

import (
	"errors"
	"math"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/outboxgen/outboxgen/schema"
)

var (
	// No bound stands for one beyond this, which only restates a float's own range.
	unbounded = decimal.New(1, 30)
	one       = decimal.New(1, 0)
	// Tools that hold numbers as floats write the ends of int64 and uint64 a little too far out.
	int64Reach  = decimal.RequireFromString("9223372036854776000")
	uint64Reach = decimal.RequireFromString("18446744073709552000")
)

// number returns n's value, within the reach of unbounded. It takes one in quotes too.
func number(n *node) (decimal.Decimal, bool) {
	if !n.is(numberType|stringType) || len(n.text) > 400 {
		return decimal.Zero, false
	}
	rough, err := strconv.ParseFloat(n.text, 64)
	switch size := math.Abs(rough); {
	case errors.Is(err, strconv.ErrSyntax):
		return decimal.Zero, false
	case size >= 1e30:
		return unbounded.Mul(decimal.NewFromFloat(math.Copysign(1, rough))), true
	case size < 1e-30:
		return decimal.Zero, size == 0
	}
	exact, err := decimal.NewFromString(n.text)
	return exact, err == nil
}

// upperBound returns the most that a allows of its value times sign, and whether that is given at all.
func upperBound(a alternative, sign decimal.Decimal, inclusive, exclusive string) (most decimal.Decimal, given bool) {
	most = unbounded
	limit := func(n *node, open bool) {
		bound, ok := number(n)
		if !ok {
			return
		}
		switch bound = bound.Mul(sign); {
		case a.types != integerType:
		case open:
			bound = bound.Ceil().Sub(one)
		default:
			bound = bound.Floor()
		}
		most, given = decimal.Min(most, bound), true
	}
	for _, part := range a.parts {
		limit(part.get(inclusive), part.get(exclusive).isTrue())
		limit(part.get(exclusive), true)
	}
	if values := a.values(numberType); values != nil {
		highest := unbounded.Neg()
		for _, n := range values {
			listed, ok := number(n)
			if !ok {
				return most, given
			}
			highest = decimal.Max(highest, listed.Mul(sign))
		}
		return decimal.Min(most, highest), true
	}
	return most, given
}

func numberOf(as alternatives) value {
	least, most := unbounded, unbounded.Neg()
	huge, unsigned := false, true
	for _, a := range as {
		high, hasHigh := upperBound(a, one, "maximum", "exclusiveMaximum")
		low, hasLow := upperBound(a, one.Neg(), "minimum", "exclusiveMinimum")
		least, most = decimal.Min(least, low.Neg()), decimal.Max(most, high)
		wide := a.says("format", "uint64") && !hasHigh
		huge = huge || wide || hasHigh && high.GreaterThan(int64Reach) || hasLow && low.GreaterThan(int64Reach)
		unsigned = unsigned && (wide || !low.IsPositive() && high.LessThanOrEqual(uint64Reach))
	}
	v := value{kind: schema.Int64}
	floor, ceiling := decimal.NewFromInt(math.MinInt64), decimal.NewFromInt(math.MaxInt64)
	switch {
	case as.types() != integerType:
		v.kind, floor, ceiling = schema.Float64, unbounded.Neg(), unbounded
		v.noteUnchecked(as, "exclusiveMinimum exclusiveMaximum")
	case huge:
		if v = opaque("it may not fit in int64"); unsigned {
			v.options = []option{{"go_type", "uint64"}}
		}
		return v
	case as.every(func(a alternative) bool { return a.says("format", "int32") }) && fitsInt32(least) && fitsInt32(most):
		v.kind, floor, ceiling = schema.Int32, decimal.NewFromInt(math.MinInt32), decimal.NewFromInt(math.MaxInt32)
	}
	for _, bound := range []struct {
		name string
		at   decimal.Decimal
	}{{"min", least}, {"max", most}} {
		if least.LessThanOrEqual(most) && bound.at.GreaterThan(floor) && bound.at.LessThan(ceiling) {
			v.options = append(v.options, option{bound.name, bound.at.String()})
		}
	}
	if values := as.values(numberType); len(values) > 1 && (v.kind == schema.Float64 || most.Sub(least).IntPart() >= int64(len(values))) {
		v.notef("not checked: enum, since the language's enums are strings")
	}
	return v
}

func fitsInt32(bound decimal.Decimal) bool {
	return bound.Abs().Equal(unbounded) || bound.Abs().LessThanOrEqual(decimal.NewFromInt(-math.MinInt32))
}
