package gocode

import (
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/outboxgen/outboxgen/schema"
)

func (p printer) jsonFile(f *jen.File) {
	for _, e := range p.Events {
		p.structCodec(f, e.GoName, e.Fields)
	}
	for _, t := range p.Types {
		switch t.Kind {
		case schema.Struct:
			p.structCodec(f, t.GoName, t.Fields)
		case schema.Union:
			p.unionCodec(f, t)
		default:
		}
	}
}

// method starts the unexported method that encodes, decodes and checks a type.
func (p printer) method(f *jen.File, typeName, name string) *jen.Statement {
	sectionf(f, "%s is the contract of %s, for writing, reading and checking.", name, typeName)
	return f.Func().Params(jen.Id("v").Op("*").Id(typeName)).Id(name).Params(jen.Id("s").Op("*").Add(p.codec("Stream")))
}

func methodExpr(typeName, name string) *jen.Statement {
	return jen.Parens(jen.Op("*").Id(typeName)).Dot(name)
}

func fieldAddress(name string) *jen.Statement { return jen.Op("&").Id("v").Dot(name) }

func (p printer) structCodec(f *jen.File, name string, fields []*schema.Field) {
	p.method(f, name, "fields").BlockFunc(func(g *jen.Group) {
		for _, field := range fields {
			g.Add(p.fieldEntry(field))
		}
	})
	p.jsonMethods(f, name, p.codec("Struct").Call(methodExpr(name, "fields")))
}

func (p printer) unionCodec(f *jen.File, t *schema.Named) {
	p.method(f, t.GoName, "code").BlockFunc(func(g *jen.Group) {
		g.Id("union").Op(":=").Add(p.codec("Union")).Call(jen.Id("s"), jen.Lit(t.Discriminator))
		for _, v := range t.Variants {
			g.Add(p.codec("Variant")).Call(jen.Op("&").Id("union"), jen.Lit(v.Name), fieldAddress(v.GoName), p.codecMethod(v.Type))
		}
		g.Id("union").Dot("Otherwise").Call(fieldAddress("Unknown"))
	})
	p.jsonMethods(f, t.GoName, methodExpr(t.GoName, "code"))
}

func (p printer) jsonMethods(f *jen.File, name string, codec jen.Code) {
	sectionf(f, "Validate names the first field that breaks the contract.")
	f.Func().Params(jen.Id("v").Id(name)).Id("Validate").Params().Error().Block(
		jen.Return(p.codec("Validate").Call(jen.Op("&").Id("v"), codec)))
	sectionf(f, "MarshalJSON implements json.Marshaler.")
	f.Func().Params(jen.Id("v").Id(name)).Id("MarshalJSON").Params().Params(jen.Index().Byte(), jen.Error()).Block(
		jen.Return(p.codec("Marshal").Call(jen.Op("&").Id("v"), codec)))
	sectionf(f, "UnmarshalJSON implements json.Unmarshaler.")
	f.Func().Params(jen.Id("v").Op("*").Id(name)).Id("UnmarshalJSON").Params(jen.Id("data").Index().Byte()).Error().Block(
		jen.Return(p.codec("Unmarshal").Call(jen.Id("data"), jen.Id("v"), codec)))
}

func (p printer) fieldEntry(field *schema.Field) *jen.Statement {
	codec := p.bounded(p.typeCodec(field.Type), field.Type.Kind, field.Bounds)
	if field.GoType != nil {
		codec = p.codec("Via").Types(userType(field.GoType)).Call(codec)
	}
	entry := p.codec("Required")
	switch {
	case field.Optional && field.Nullable:
		entry = jen.Id("maybe")
	case field.Optional:
		entry = p.codec("Optional" + nilable(field))
	case field.Nullable:
		codec = p.codec("Nullable" + nilable(field)).Call(codec)
	}
	return entry.Call(jen.Id("s"), jen.Lit(field.Name), fieldAddress(field.GoName), codec)
}

func (p printer) typeCodec(t schema.Type) *jen.Statement {
	switch t.Kind {
	case schema.Struct:
		return p.codec("Struct").Call(p.codecMethod(t.Named))
	case schema.Union:
		return p.codecMethod(t.Named)
	case schema.Date:
		return methodExpr("Date", "code")
	case schema.Enum:
		return p.codec("Enum").Types(p.named(t.Named))
	case schema.List, schema.Map:
		return p.codec(schema.GoName(string(t.Kind))).Call(p.typeCodec(*t.Elem))
	default:
		return p.codec(schema.GoName(string(t.Kind)))
	}
}

var lengthBounds = map[schema.Kind]string{schema.String: "Chars", schema.Bytes: "Items", schema.List: "Items", schema.Map: "Entries"}

func (p printer) bounded(codec *jen.Statement, kind schema.Kind, b schema.Bounds) *jen.Statement {
	for _, bound := range [][2]string{{"Min", b.Min}, {"Max", b.Max}} {
		switch name, number := bound[0], bound[1]; {
		case number == "":
		case kind == schema.Decimal:
			codec = p.codec(name+"Decimal").Call(codec, jen.Lit(number))
		default:
			codec = p.codec(name).Call(codec, jen.Op(number))
		}
	}
	if b.MinLength != nil || b.MaxLength != nil {
		least, most := jen.Lit(0), p.codec("Unlimited")
		if b.MinLength != nil {
			least = jen.Lit(*b.MinLength)
		}
		if b.MaxLength != nil {
			most = jen.Lit(*b.MaxLength)
		}
		codec = p.codec(lengthBounds[kind]).Call(codec, least, most)
	}
	if b.Pattern != nil {
		codec = p.codec("Pattern").Call(codec, jen.Op(quote(b.Pattern.String())))
	}
	return codec
}

// quote spells a pattern as a Go string, in backquotes where that is safe.
func quote(pattern string) string {
	if strconv.CanBackquote(pattern) && inert(pattern) == pattern {
		return "`" + pattern + "`"
	}
	return strconv.Quote(pattern)
}
