package schema

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

var (
	fieldOptions = declOptions("type", "optional", "nullable", "min", "max", "min_length", "max_length", "pattern", "go_type")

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
	for _, e := range p.fewEntries(n, "fields", MaxFields) {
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
