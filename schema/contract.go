package schema

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Contract returns what another service needs of f, as a file that stands alone:
// its source, events and types. The types that f imports are written in, and
// go_type is left out, since that would bring f's dependencies along.
func (f *File) Contract() ([]byte, error) {
	own := make(TypeSet)
	types, events := mapping(), mapping()
	for _, t := range f.Types {
		own.Add(t)
		put(types, t.Name, namedNode(t))
	}
	for _, e := range f.Events {
		own.AddFields(e.Fields)
		put(events, e.Name, eventNode(e))
	}
	for _, imp := range f.Imports {
		for _, t := range imp.Contract.Types {
			if own[t] {
				put(types, flatName(t), namedNode(t))
			}
		}
	}
	root := mapping()
	putText(root, "source", f.Source)
	if len(types.Content) > 0 {
		put(root, "types", types)
	}
	if len(events.Content) > 0 {
		put(root, "events", events)
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

func flatName(t *Named) string { return strings.Replace(t.QualifiedName(), ".", "-", 1) }

func flatType(t Type) string {
	switch {
	case t.Named != nil:
		return flatName(t.Named)
	case t.Elem != nil:
		return string(t.Kind) + "<" + flatType(*t.Elem) + ">"
	}
	return string(t.Kind)
}

func eventNode(e *Event) *yaml.Node {
	n := mapping()
	putText(n, "type", e.WireType)
	putDecl(n, e.Decl)
	putFlag(n, "draft", e.Draft)
	putText(n, "aggregate", e.Aggregate)
	if e.Key != nil {
		putText(n, "key", e.Key.Name)
	}
	put(n, "fields", fieldsNode(e.Fields))
	return n
}

func namedNode(t *Named) *yaml.Node {
	n, decl := mapping(), t.Decl
	if t.Import != nil {
		decl.Name, decl.GoName = flatName(t), t.Import.GoName+t.GoName
	}
	putDecl(n, decl)
	switch t.Kind {
	case Enum:
		values := &yaml.Node{Kind: yaml.SequenceNode}
		for _, value := range t.Values {
			values.Content = append(values.Content, shortest(memberNode("value", value.Name, value)))
		}
		put(n, "enum", values)
	case Union:
		variants := mapping()
		for _, v := range t.Variants {
			put(variants, v.Name, shortest(memberNode("type", flatName(v.Type), v.Decl)))
		}
		putText(n, "discriminator", t.Discriminator)
		put(n, "union", variants)
	default:
		put(n, "fields", fieldsNode(t.Fields))
	}
	return n
}

func fieldsNode(fields []*Field) *yaml.Node {
	all := mapping()
	for _, f := range fields {
		n := memberNode("type", flatType(f.Type), f.Decl)
		putFlag(n, "optional", f.Optional)
		putFlag(n, "nullable", f.Nullable)
		for _, bound := range f.Bounds.Options() {
			put(n, bound.Name, textNode(bound.Value))
		}
		put(all, f.Name, shortest(n))
	}
	return all
}

// A BoundOption is one bound, as the YAML spells it.
type BoundOption struct{ Name, Value string }

// Options lists the bounds that are set.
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

func memberNode(option, value string, d Decl) *yaml.Node {
	n := mapping()
	n.Style = yaml.FlowStyle
	putText(n, option, value)
	putDecl(n, d)
	return n
}

// shortest gives a lone option as bare text.
func shortest(n *yaml.Node) *yaml.Node {
	if len(n.Content) == 2 {
		return n.Content[1]
	}
	return n
}

func putDecl(n *yaml.Node, d Decl) {
	if d.GoName != GoName(d.Name) {
		putText(n, "go_name", d.GoName)
	}
	putText(n, "description", d.Description)
	putText(n, "deprecated", d.Deprecated)
}

func mapping() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode} }

func put(n *yaml.Node, key string, value *yaml.Node) {
	n.Content = append(n.Content, textNode(key), value)
}

func putText(n *yaml.Node, key, text string) {
	if text != "" {
		put(n, key, textNode(text))
	}
}

func putFlag(n *yaml.Node, key string, set bool) {
	if set {
		put(n, key, &yaml.Node{Kind: yaml.ScalarNode, Value: "true"})
	}
}

func textNode(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if text == "<<" || strings.Contains(text, "\n") {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
