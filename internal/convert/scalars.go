package convert

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/outboxgen/outboxgen/schema"
)

func boolOf(as alternatives) value {
	v := value{kind: schema.Bool}
	if values := as.values(boolType); len(values) == 1 {
		v.notef("not checked: that it is %s", values[0].text)
	}
	return v
}

func lengthBounds(a alternative, minimum, maximum string) (least, most int) {
	most = math.MaxInt32
	read := func(n *node) (int, bool) {
		bound, ok := number(n)
		return int(decimal.Min(bound, decimal.NewFromInt(math.MaxInt32)).IntPart()), ok && !bound.IsNegative()
	}
	for _, part := range a.parts {
		if bound, ok := read(part.get(minimum)); ok {
			least = max(least, bound)
		}
		if bound, ok := read(part.get(maximum)); ok {
			most = min(most, bound)
		}
	}
	return least, most
}

func (v *value) boundLength(as alternatives, minimum, maximum string) {
	least, most := schema.PayloadCeiling, 0
	for _, a := range as {
		low, high := lengthBounds(a, minimum, maximum)
		least, most = min(least, low), max(most, high)
	}
	if 0 < least && least <= most {
		v.options = append(v.options, option{"min_length", strconv.Itoa(least)})
	}
	if least <= most && most < math.MaxInt32 {
		v.options = append(v.options, option{"max_length", strconv.Itoa(most)})
	}
}

// The types that a format gives, each with the longest text that Go writes for it.
var formats = []struct {
	keyword, text string
	kind          schema.Kind
	longest       int
}{
	{"format", "date-time", schema.Timestamp, len("2006-01-02T15:04:05.999999999+07:00")},
	{"format", "date", schema.Date, len("2006-01-02")},
	{"format", "uuid", schema.UUID, 36},
	{"format", "byte", schema.Bytes, math.MaxInt32},
	{"contentEncoding", "base64", schema.Bytes, math.MaxInt32},
}

func (c *converter) stringOf(as alternatives, at use) value {
	if values := as.values(stringType); values != nil {
		return c.enumOf(as, values, at)
	}
	for _, f := range formats {
		if as.every(func(a alternative) bool {
			_, most := lengthBounds(a, "minLength", "maxLength")
			return a.says(f.keyword, f.text) && most >= f.longest && !a.has("pattern")
		}) {
			return value{kind: f.kind}
		}
	}
	v := value{kind: schema.String}
	v.boundLength(as, "minLength", "maxLength")
	var patterns []string
	for _, a := range as {
		sources := a.each("pattern")
		if len(sources) == 0 {
			return v
		}
		pattern, ok := goPattern(sources[0].text)
		if !ok {
			v.notef("not checked: the pattern %.200q, which Go cannot match", sources[0].text)
			return v
		}
		if slices.ContainsFunc(sources, func(n *node) bool { return n.text != sources[0].text }) {
			v.notef("not checked: all but the first of its patterns")
		}
		patterns = union(patterns, []string{pattern})
	}
	if !slices.Contains(patterns, "") {
		v.options = append(v.options, option{"pattern", strings.Join(patterns, "|")})
	}
	return v
}

func (c *converter) enumOf(as alternatives, values []*node, at use) value {
	if slices.ContainsFunc(values, func(n *node) bool { return !schema.IsWireName(n.text) }) {
		quoted := make([]string, len(values))
		for i, n := range values {
			quoted[i] = regexp.QuoteMeta(n.text)
		}
		v := value{kind: schema.String, options: []option{{"pattern", "^(" + strings.Join(quoted, "|") + ")$"}}}
		v.notef("a string, because an enum cannot have a value that is empty, very long or unprintable")
		return v
	}
	return c.named(schema.Enum, as, "", at, func(s *shape) {
		for _, n := range values {
			m := member{name: n.text}
			// A oneOf of constants is how a schema describes each value.
			if holder := n.parent; len(as) > 1 && n.key == "const" && holder.parent.is(arrayType) {
				m.description = cmp.Or(describe(holder), holder.str("title"))
			}
			s.members = append(s.members, m)
		}
	})
}
