package convert

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/outboxgen/outboxgen/internal/gocode"
	"github.com/outboxgen/outboxgen/schema"
)

// String spells v's type as the YAML does.
func (v *value) String() string {
	switch {
	case v.shape != nil:
		return v.shape.name
	case v.elem != nil:
		return string(v.kind) + "<" + v.elem.String() + ">"
	}
	return string(v.kind)
}

func text(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	if s == "<<" || strings.TrimSpace(s) != s || strings.ContainsFunc(s, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// A mapping is a YAML mapping under construction.
type mapping struct{ *yaml.Node }

func newMapping(style yaml.Style) mapping {
	return mapping{&yaml.Node{Kind: yaml.MappingNode, Style: style}}
}

func (m mapping) set(key string, value *yaml.Node, comments ...string) {
	k := text(key)
	k.HeadComment = strings.Join(comments, "\n")
	m.Content = append(m.Content, k, value)
}

func (m mapping) setText(key, value string) {
	if value != "" {
		m.set(key, text(value))
	}
}

func (m mapping) setFlag(key string, on bool) {
	if on {
		m.set(key, &yaml.Node{Kind: yaml.ScalarNode, Value: "true"})
	}
}

// A writer prints the YAML file, and notes on standard error what its comments say.
type writer struct {
	*library
	reserved gocode.Reserved
}

func (w writer) file(events []*event, types []*shape) ([]byte, error) {
	root, declared, emitted := newMapping(0), newMapping(0), newMapping(0)
	for _, e := range events {
		body := newMapping(0)
		body.setText("description", e.description)
		body.setFlag("deprecated", e.at.get("deprecated").isTrue())
		body.set("fields", w.members(e.name, e.payload, w.reserved.EventFields))
		emitted.set(e.name, body.Node, w.report(e.at, e.name, slices.Concat(e.notes, e.payload.notes))...)
	}
	for _, s := range types {
		declared.set(s.name, w.declaration(s), w.report(s.at, s.name, s.notes)...)
	}
	if len(events) > 0 {
		root.set("source", text("my/service"), "Name the service that emits these events.")
		root.set("events", emitted.Node, "Give an event a key if its order matters.")
	}
	if len(types) > 0 {
		root.set("types", declared.Node)
	}
	if len(events) > 0 {
		destinations, subscriber := newMapping(0), newMapping(yaml.FlowStyle)
		subscriber.setText("transport", string(schema.Webhook))
		subscriber.setText("events", "all")
		destinations.set("subscriber", subscriber.Node)
		root.set("destinations", destinations.Node, "Say where the events go.")
	}
	// The encoder has no way to put a blank line between sections.
	var sections [][]byte
	for section := range slices.Chunk(root.Content, 2) {
		var out bytes.Buffer
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		if err := encoder.Encode(&yaml.Node{Kind: yaml.MappingNode, Content: section}); err != nil {
			return nil, err
		}
		sections = append(sections, out.Bytes())
	}
	return bytes.Join(sections, []byte("\n")), nil
}

func (w writer) report(at *node, name string, notes []string) []string {
	for _, note := range notes {
		w.notef(at, "%s: %s", name, note)
	}
	return notes
}

func (w writer) declaration(s *shape) *yaml.Node {
	body := newMapping(0)
	body.setText("description", s.description)
	switch s.kind {
	case schema.Enum:
		values := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for i, goName := range memberGoNames(s, nil) {
			value := options("value", s.members[i].name, s.members[i], goName)
			if values.Content = append(values.Content, value); value.Kind == yaml.MappingNode || i > 7 {
				values.Style = 0
			}
		}
		body.set("enum", values)
	case schema.Union:
		body.setText("discriminator", s.discriminator)
		body.set("union", w.members(s.name, s, w.reserved.Variants))
	default:
		body.set("fields", w.members(s.name, s, w.reserved.StructFields))
	}
	return body.Node
}

func (w writer) members(owner string, s *shape, reserved []string) *yaml.Node {
	members := newMapping(0)
	for i, goName := range memberGoNames(s, reserved) {
		m := s.members[i]
		path := owner + "." + strings.Trim(fmt.Sprintf("%q", m.name), `"`)
		members.set(m.name, options("type", m.value.String(), m, goName), w.report(m.at, path, m.value.notes)...)
	}
	return members.Node
}

// options writes a member, as bare text if its first option is its only one.
func options(first, value string, m member, goName string) *yaml.Node {
	o := newMapping(yaml.FlowStyle)
	o.setText(first, value)
	o.setFlag("optional", m.optional)
	o.setFlag("nullable", m.value.nullable)
	for _, option := range m.value.options {
		if option.name == "pattern" {
			o.setText(option.name, option.text)
		} else {
			o.set(option.name, &yaml.Node{Kind: yaml.ScalarNode, Value: option.text})
		}
	}
	if goName != schema.GoName(m.name) {
		o.setText("go_name", goName)
	}
	o.setFlag("deprecated", m.deprecated)
	if o.setText("description", m.description); m.description != "" {
		o.Style = 0
	}
	if len(o.Content) == 2 {
		return o.Content[1]
	}
	return o.Node
}
