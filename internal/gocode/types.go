package gocode

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/outboxgen/outboxgen/schema"
)

func (p printer) typesFile(f *jen.File) {
	for _, t := range p.Types {
		switch t.Kind {
		case schema.Enum:
			enumType(f, t)
		case schema.Union:
			p.unionType(f, t)
		default:
			section(f, t.Decl, "%s is the type %s.", t.GoName, t.Name)
			p.structType(f, t.GoName, t.Fields)
		}
	}
}

func enumType(f *jen.File, t *schema.Named) {
	section(f, t.Decl, "%s is the enum %s. A newer sender may use a value that is not listed here.", t.GoName, t.Name)
	f.Type().Id(t.GoName).String()
	sectionf(f, "The values of [%s].", t.GoName)
	var constants []string
	f.Const().DefsFunc(func(g *jen.Group) {
		for _, value := range t.Values {
			constants = append(constants, enumConstant(t, value))
			doc(g, value, "")
			g.Id(enumConstant(t, value)).Id(t.GoName).Op("=").Lit(value.Name)
		}
	})
	const perLine = 5
	cases := ids(constants...)
	for i := perLine; i < len(cases); i += perLine {
		cases[i] = jen.Line().Add(cases[i])
	}
	sectionf(f, "Known reports whether v is one of the listed values.")
	f.Func().Params(jen.Id("v").Id(t.GoName)).Id("Known").Params().Bool().Block(
		jen.Switch(jen.Id("v")).Block(jen.Case(cases...).Block(jen.Return(jen.True()))),
		jen.Return(jen.False()),
	)
}

func (p printer) unionType(f *jen.File, t *schema.Named) {
	section(f, t.Decl, "%s is the union %s: exactly one field is set. In JSON, the key %q says which.", t.GoName, t.Name, t.Discriminator)
	f.Type().Id(t.GoName).StructFunc(func(g *jen.Group) {
		for _, v := range t.Variants {
			doc(g, v.Decl, "")
			g.Id(v.GoName).Op("*").Add(p.named(v.Type))
		}
		g.Comment("Unknown is the JSON of a variant from a newer sender. It cannot be emitted.")
		g.Id("Unknown").Qual("encoding/json", "RawMessage")
	})
}

// taggable names fit in a struct tag. The tags are for readers and tools: the
// JSON comes from the methods, which can carry any name.
var taggable = regexp.MustCompile(`^[\pL\d_$@+][\pL\d_$@+./: -]*$`)

func (p printer) structType(f *jen.File, name string, fields []*schema.Field) {
	f.Type().Id(name).StructFunc(func(g *jen.Group) {
		for _, field := range fields {
			doc(g, field.Decl, "")
			line := g.Id(field.GoName).Add(p.fieldType(field))
			remarks := rules(field)
			switch {
			case !taggable.MatchString(field.Name):
				remarks = append(remarks, strconv.Quote(field.Name)+" in JSON")
			case field.Optional:
				line.Tag(map[string]string{"json": field.Name + ",omitzero"})
			default:
				line.Tag(map[string]string{"json": field.Name})
			}
			if len(remarks) > 0 {
				line.Comment("// " + strings.Join(remarks, ", "))
			}
		}
	})
}

// rules lists what Validate asks of a field that its Go type does not show.
func rules(field *schema.Field) []string {
	var all []string
	if field.Nullable {
		all = append(all, "may be null")
	}
	for _, bound := range field.Bounds.Options() {
		if bound.Name == "pattern" {
			all = append(all, "matches "+quote(bound.Value))
		} else {
			all = append(all, strings.ReplaceAll(bound.Name, "_", " ")+" "+bound.Value)
		}
	}
	return all
}

// nilable names the codec's family for a field whose own type can be nil, and
// is empty for a field that needs a pointer.
func nilable(field *schema.Field) string {
	switch kind := field.Type.Kind; {
	case field.GoType != nil:
	case kind == schema.List || kind == schema.Bytes || kind == schema.JSON:
		return "List"
	case kind == schema.Map:
		return "Map"
	}
	return ""
}

func (p printer) fieldType(field *schema.Field) *jen.Statement {
	t := p.goType(field.Type)
	if field.GoType != nil {
		t = userType(field.GoType)
	}
	switch {
	case field.Optional && field.Nullable:
		return jen.Id("Maybe").Types(t)
	case (field.Optional || field.Nullable) && nilable(field) == "":
		return jen.Op("*").Add(t)
	}
	return t
}

func userType(t *schema.GoType) *jen.Statement {
	if t.Import == "" {
		return jen.Id(t.Name)
	}
	return jen.Qual(t.Import, t.Name)
}

func (p printer) goType(t schema.Type) *jen.Statement {
	switch t.Kind {
	case schema.Struct, schema.Enum, schema.Union:
		return p.named(t.Named)
	case schema.List:
		return jen.Index().Add(p.goType(*t.Elem))
	case schema.Map:
		return jen.Map(jen.String()).Add(p.goType(*t.Elem))
	case schema.UUID:
		return jen.Qual(uuidPath, "UUID")
	case schema.Decimal:
		return jen.Qual(decimalPath, "Decimal")
	case schema.Timestamp:
		return jen.Qual("time", "Time")
	case schema.Date:
		return jen.Id("Date")
	case schema.Bytes:
		return jen.Index().Byte()
	case schema.JSON:
		return jen.Qual("encoding/json", "RawMessage")
	default:
		return jen.Id(string(t.Kind))
	}
}
