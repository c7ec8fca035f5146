package schema

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/shopspring/decimal"
	"gopkg.in/yaml.v3"
)

// Bounds narrow a field's type. All are inclusive.
type Bounds struct {
	Min, Max             string // in plain decimal notation, or empty
	MinLength, MaxLength *int   // characters, bytes, items or entries
	Pattern              *regexp.Regexp
}

// A BoundOption is one bound, as the YAML spells it.
type BoundOption struct{ Name, Value string }

// Options lists the bounds that are set, in the order min, max, min_length,
// max_length, pattern.
func (b Bounds) Options() []BoundOption {
	options := []BoundOption{{"min", b.Min}, {"max", b.Max}}
	if b.MinLength != nil {
		options = append(options, BoundOption{"min_length", strconv.Itoa(*b.MinLength)})
	}
	if b.MaxLength != nil {
		options = append(options, BoundOption{"max_length", strconv.Itoa(*b.MaxLength)})
	}
	if b.Pattern != nil {
		options = append(options, BoundOption{"pattern", b.Pattern.String()})
	}
	return slices.DeleteFunc(options, func(o BoundOption) bool { return o.Value == "" })
}

var (
	numberKinds = []Kind{Int32, Int64, Float64, Decimal}
	lengthKinds = []Kind{String, Bytes, List, Map}
)

func (p *parser) bounds(t Type, o options) Bounds {
	option := func(name string, kinds ...Kind) *yaml.Node {
		n := o[name]
		if n == nil || slices.Contains(kinds, t.Kind) {
			return n
		}
		remedy := ""
		if slices.Contains(lengthKinds, t.Kind) && name != "pattern" {
			remedy = "; did you mean " + name + "_length?"
		}
		p.errorf(n, "%s applies to %v, not to %s%s", name, kinds, t, remedy)
		return nil
	}
	b := Bounds{
		Min:       p.numberOf(t.Kind, option("min", numberKinds...), "min"),
		Max:       p.numberOf(t.Kind, option("max", numberKinds...), "max"),
		MinLength: p.integer(option("min_length", lengthKinds...), "min_length", 0, PayloadCeiling),
		MaxLength: p.integer(option("max_length", lengthKinds...), "max_length", 0, 1<<31-1),
		Pattern:   p.pattern(option("pattern", String)),
	}
	if b.Min != "" && b.Max != "" && compareNumbers(b.Min, b.Max) > 0 {
		p.errorf(o["min"], "min is above max, so no value would do")
	}
	if b.MinLength != nil && b.MaxLength != nil && *b.MinLength > *b.MaxLength {
		p.errorf(o["min_length"], "min_length is above max_length, so no value would do")
	}
	return b
}

// numberOf reads a number that a value of the kind can hold.
func (p *parser) numberOf(kind Kind, n *yaml.Node, what string) string {
	text := p.number(n, what)
	var err error
	switch kind {
	case Int32:
		_, err = strconv.ParseInt(text, 10, 32)
	case Int64:
		_, err = strconv.ParseInt(text, 10, 64)
	case Float64:
		_, err = strconv.ParseFloat(text, 64)
	default:
	}
	if text != "" && err != nil {
		p.errorf(n, "%s %.40s does not fit in %s", what, text, kind)
		return ""
	}
	return text
}

func compareNumbers(a, b string) int {
	return decimal.RequireFromString(a).Cmp(decimal.RequireFromString(b))
}

func (p *parser) pattern(n *yaml.Node) *regexp.Regexp {
	text, ok := p.text(n, "pattern")
	if !ok {
		return nil
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		p.errorf(n, "pattern must be in Go's syntax, which has no lookaround or backreferences: %.200q", err.Error())
	}
	return pattern
}
