package compat

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/outboxgen/outboxgen/schema"
)

var (
	// Each reads the values of those before it; a float64 is exact up to 2^53.
	numbers = []schema.Kind{schema.Int32, schema.Int64, schema.Float64}
	texts   = []schema.Kind{schema.UUID, schema.Decimal, schema.Timestamp, schema.Date, schema.Bytes}
)

func isNumber(kind schema.Kind) bool { return slices.Contains(numbers, kind) }

// conversion judges a change from one kind of type to another.
func conversion(before, now schema.Type, beforeBounds, nowBounds schema.Bounds) *Rule {
	switch {
	case !includes(now, nowBounds, before):
		return either(includes(before, beforeBounds, now), typeNarrowed, typeChanged)
	case before.Kind == schema.Enum && now.Kind == schema.String:
		return goTypeChanged // an enum's receivers take any string
	}
	return typeWidened
}

// includes reports whether every value of narrow is one of wide, which is of
// another kind. The bounds of numbers are compared apart from this.
func includes(wide schema.Type, bounds schema.Bounds, narrow schema.Type) bool {
	switch {
	case wide.Kind == schema.JSON:
		return true
	case isNumber(narrow.Kind):
		return slices.Index(numbers, wide.Kind) > slices.Index(numbers, narrow.Kind)
	case wide.Kind != schema.String:
		return false
	case narrow.Kind == schema.Enum:
		return !slices.ContainsFunc(narrow.Named.Values, func(value schema.Decl) bool { return !allows(bounds, value.Name) })
	}
	return slices.Contains(texts, narrow.Kind) && len(bounds.Options()) == 0
}

func allows(b schema.Bounds, text string) bool {
	length := utf8.RuneCountInString(text)
	return (b.MinLength == nil || length >= *b.MinLength) && (b.MaxLength == nil || length <= *b.MaxLength) &&
		(b.Pattern == nil || b.Pattern.MatchString(text))
}

// compareBounds returns the rules that a change of bounds breaks.
func compareBounds(before, now schema.Bounds) []*Rule {
	if before == now {
		return nil
	}
	value := func(b schema.Bounds, name string) string {
		for _, option := range b.Options() {
			if option.Name == name {
				return option.Value
			}
		}
		return either(name == "min_length", "0", "")
	}
	var rules []*Rule
	for _, name := range []string{"min", "max", "min_length", "max_length", "pattern"} {
		switch was, is := value(before, name), value(now, name); {
		case was == is:
		case was == "" || is == "":
			rules = append(rules, either(is == "", boundLoosened, boundTightened))
		case name == "pattern":
			rules = append(rules, patternChanged)
		default:
			if rise := decimal.RequireFromString(is).Cmp(decimal.RequireFromString(was)); rise != 0 {
				rules = append(rules, either(rise > 0 == strings.HasPrefix(name, "max"), boundLoosened, boundTightened))
			}
		}
	}
	return rules
}

func boundsText(b schema.Bounds) string {
	var parts []string
	for _, option := range b.Options() {
		parts = append(parts, option.Name+" "+either(option.Name == "pattern", strconv.Quote(option.Value), option.Value))
	}
	if parts == nil {
		return ""
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
