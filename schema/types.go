package schema

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

const maxTypeNesting = 16

var scalarNames = []string{"string", "bool", "int32", "int64", "float64", "uuid", "decimal", "timestamp", "date", "bytes", "json"}

// foreignNames are what other languages call our types.
var foreignNames = map[string]string{
	"int": "int64", "integer": "int64", "long": "int64", "bigint": "int64", "float": "float64", "double": "float64",
	"number": "float64", "numeric": "decimal", "boolean": "bool", "str": "string", "text": "string", "time": "timestamp",
	"datetime": "timestamp", "time.Time": "timestamp", "any": "json", "object": "json", "jsonb": "json",
	"array": "list<T>", "list": "list<T>", "map": "map<T>",
}

// foreignForms are how other languages build one type from another.
var foreignForms = []struct {
	pattern *regexp.Regexp
	ours    string
}{
	{regexp.MustCompile(`^\[\]byte$`), "bytes"},
	{regexp.MustCompile(`^(?:\[\]([\w.]+)|([\w.]+)\[\])$`), "list<$1$2>"},
	{regexp.MustCompile(`^map\[string\]([\w.]+)$`), "map<$1>"},
	{regexp.MustCompile(`^(?:\*([\w.]+)|([\w.]+)\?)$`), "{type: $1$2, optional: true}"},
}

// ourSpelling translates a type that is written as in another language.
func ourSpelling(text string) (string, bool) {
	for _, form := range foreignForms {
		if form.pattern.MatchString(text) {
			return form.pattern.ReplaceAllString(text, form.ours), true
		}
	}
	ours, ok := foreignNames[text]
	return ours, ok
}

// namedTypes declares every type before it reads any, so that order is free.
func (p *parser) namedTypes(n *yaml.Node) []*Named {
	var (
		types  []*Named
		bodies []options
	)
	for _, e := range p.entries(n, "types") {
		o := p.options(e.value, "type", declOptions("fields", "enum", "union", "discriminator")...)
		t := &Named{Decl: p.decl(e.key, "type name", nameSpelling, o), Kind: p.namedKind(e.key, o)}
		if slices.Contains(scalarNames, t.Name) {
			p.errorf(e.key, "%q is a built-in type; choose another name", t.Name)
			continue
		}
		p.types.add(t.Name, t)
		types, bodies = append(types, t), append(bodies, o)
	}
	for i, t := range types {
		t.Fields = p.fields(bodies[i]["fields"])
		t.Values = p.enumValues(bodies[i]["enum"])
	}
	for i, t := range types {
		if t.Kind == Union {
			p.union(t, bodies[i])
		}
	}
	p.refuseEndless(types)
	return types
}

func (p *parser) namedKind(key *yaml.Node, o options) Kind {
	var kinds []Kind
	for option, kind := range map[string]Kind{"fields": Struct, "enum": Enum, "union": Union} {
		if o[option] != nil {
			kinds = append(kinds, kind)
		}
	}
	if len(kinds) != 1 {
		p.errorf(key, "type %.80q needs exactly one of fields, enum and union", key.Value)
		return ""
	}
	if (kinds[0] == Union) != (o["discriminator"] != nil) {
		p.errorf(key, "union and discriminator go together: the discriminator is the JSON key that tells the variants apart")
	}
	return kinds[0]
}

func (p *parser) enumValues(n *yaml.Node) []Decl {
	var values []Decl
	first := make(map[string]Pos)
	for _, item := range p.list(n, "enum") {
		o := p.shorthand(item, "enum value", declOptions("value")...)
		if o["value"] == nil {
			p.errorf(item, "this enum value needs a value")
			continue
		}
		value := p.prefixedDecl("T", o["value"], "enum value", wireSpelling, o)
		if earlier, repeated := first[value.Name]; repeated {
			p.errorf(item, "enum value %.80q is repeated; it is first given at %s", value.Name, earlier)
			continue
		}
		first[value.Name] = value.Pos
		values = append(values, value)
	}
	return values
}

func (p *parser) union(t *Named, body options) {
	t.Discriminator = p.spelt(body["discriminator"], "discriminator", wireSpelling)
	entries := p.entries(body["union"], "union")
	if len(entries) == 0 {
		p.errorf(body["union"], "a union needs variants, as in union: {card: card_payment}")
	}
	for _, e := range entries {
		o := p.shorthand(e.value, "variant", declOptions("type")...)
		decl := p.decl(e.key, "variant", wireSpelling, o)
		shape := p.typeOf(e.key, o["type"])
		if shape.Kind != Struct {
			if shape.Kind != "" {
				p.errorf(o["type"], "a variant must be a type with fields, and %s is not", shape)
			}
			continue
		}
		if field := fieldNamed(shape.Named.Fields, t.Discriminator); field != nil {
			p.errorf(o["type"], "the union writes %q itself; remove that field from %s at %s", field.Name, shape, field.Pos)
		}
		t.Variants = append(t.Variants, &Variant{decl, shape.Named})
	}
}

// typeOf reads the type of the field or variant declared at key.
func (p *parser) typeOf(key, n *yaml.Node) Type {
	if n == nil {
		p.errorf(key, "%.80q needs a type, such as string", key.Value)
	}
	if n != nil && n.Kind == yaml.SequenceNode {
		p.errorf(n, "a type has no [ ]; write list<T>, or declare an enum under types")
		return Type{}
	}
	text, ok := p.text(n, "type")
	if !ok {
		return Type{}
	}
	if strings.Count(text, "<") > maxTypeNesting {
		p.errorf(n, "the type is nested deeper than the limit of %d levels", maxTypeNesting)
		return Type{}
	}
	return p.typeExpr(n, text)
}

func (p *parser) typeExpr(n *yaml.Node, text string) Type {
	text = strings.TrimSpace(text)
	if head, rest, generic := strings.Cut(text, "<"); generic {
		kind := Kind(strings.TrimSpace(head))
		inner, closed := strings.CutSuffix(rest, ">")
		if !closed || kind != List && kind != Map || inner == "" || strings.Contains(inner, ",") {
			p.errorf(n, "cannot read the type %.80q; write list<T>, or map<T> for string keys and values of T", text)
			return Type{}
		}
		elem := p.typeExpr(n, inner)
		return Type{Kind: kind, Elem: &elem}
	}
	if slices.Contains(scalarNames, text) {
		return Type{Kind: Kind(text)}
	}
	if named := p.types.byName[text]; named != nil {
		return Type{Kind: named.Kind, Named: named}
	}
	if imp := p.importOf(text); imp != nil {
		if named := imported(p, n, imp, imp.types, "type", text); named != nil {
			return Type{Kind: named.Kind, Named: named}
		}
	} else if ours, ok := ourSpelling(text); ok {
		p.errorf(n, "unknown type %.80q; did you mean %.120q?", text, ours)
	} else if !p.problems.full() {
		p.unknown(p.pos(n), "type", text, slices.Concat(scalarNames, p.types.names))
	}
	return Type{}
}
