package schema

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
	"go.yaml.in/yaml/v3"
)

var (
	fieldOptions = declOptions("type", "optional", "nullable", "min", "max", "min_length", "max_length", "pattern", "go_type")

	numberKinds = []Kind{Int32, Int64, Float64, Decimal}
	lengthKinds = []Kind{String, Bytes, List, Map}

	goTypeSpelling = spelling{
		regexp.MustCompile(`^([\w~-][\w.~-]*(/[\w~-][\w.~-]*)*\.\p{Lu}[\pL\p{Nd}_]*|string|bool|u?int(8|16|32|64)?|float(32|64))$`),
		"be an import path and an exported type, such as example.com/shop/money.Amount, or a predeclared type such as int",
	}
)

func fieldNamed(fields []*Field, name string) *Field {
	if i := slices.IndexFunc(fields, func(f *Field) bool { return f.Name == name }); i >= 0 {
		return fields[i]
	}
	return nil
}

func fieldNames(fields []*Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

func (p *parser) fields(n *yaml.Node) []*Field {
	var fields []*Field
	for _, e := range p.fewEntries(n, "fields", maxFields) {
		o := options{"type": e.value}
		if e.value.Kind != yaml.SequenceNode { // which typeOf explains
			o = p.shorthand(e.value, "field", fieldOptions...)
		}
		f := &Field{
			Decl:     p.decl(e.key, "field name", wireSpelling, o),
			Type:     p.typeOf(e.key, o["type"]),
			Optional: p.boolean(o["optional"], "optional"),
			Nullable: p.boolean(o["nullable"], "nullable"),
			GoType:   p.goType(o["go_type"]),
		}
		if f.Type.Kind == JSON {
			f.Nullable = false // null is one of its values already
		}
		if f.Type.Kind != "" {
			f.Bounds = p.bounds(f.Type, o)
		}
		fields = append(fields, f)
	}
	return fields
}

func (p *parser) goType(n *yaml.Node) *GoType {
	text := p.spelt(n, "go_type", goTypeSpelling)
	if text == "" {
		return nil
	}
	dot := strings.LastIndexByte(text, '.')
	return &GoType{Import: text[:max(dot, 0)], Name: text[dot+1:]}
}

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
