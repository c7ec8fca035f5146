package convert

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/outboxgen/outboxgen/internal/gocode"
	"github.com/outboxgen/outboxgen/internal/yamldoc"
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

// A writer prints the YAML file, and notes on standard error what its comments say.
type writer struct {
	*library
	reserved gocode.Reserved
}

func (w writer) file(events []*event, types []*shape) ([]byte, error) {
	root, declared, emitted := yamldoc.Block(), yamldoc.Block(), yamldoc.Block()
	for _, e := range events {
		body := yamldoc.Block()
		body.SetText("description", e.description)
		body.SetFlag("deprecated", e.at.get("deprecated").isTrue())
		body.Set("fields", w.members(e.name, e.payload, w.reserved.EventFields))
		emitted.Set(e.name, body.Node, w.report(e.at, e.name, slices.Concat(e.notes, e.payload.notes))...)
	}
	for _, s := range types {
		declared.Set(s.name, w.declaration(s), w.report(s.at, s.name, s.notes)...)
	}
	if len(events) > 0 {
		root.Set("source", yamldoc.Text("my/service"), "Name the service that emits these events.")
		root.Set("events", emitted.Node, "Give an event a key if its order matters.")
	}
	if len(types) > 0 {
		root.Set("types", declared.Node)
	}
	if len(events) > 0 {
		destinations, subscriber := yamldoc.Block(), yamldoc.Flow()
		subscriber.SetText("transport", string(schema.Webhook))
		subscriber.SetText("events", "all")
		destinations.Set("subscriber", subscriber.Node)
		root.Set("destinations", destinations.Node, "Say where the events go.")
	}
	// The encoder has no way to put a blank line between sections.
	var sections [][]byte
	for section := range slices.Chunk(root.Content, 2) {
		encoded, err := yamldoc.Encode(&yaml.Node{Kind: yaml.MappingNode, Content: section})
		if err != nil {
			return nil, err
		}
		sections = append(sections, encoded)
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
	body := yamldoc.Block()
	body.SetText("description", s.description)
	switch s.kind {
	case schema.Enum:
		values := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
		for i, goName := range memberGoNames(s, nil) {
			value := options("value", s.members[i].name, s.members[i], goName)
			if values.Content = append(values.Content, value); value.Kind == yaml.MappingNode || i > 7 {
				values.Style = 0
			}
		}
		body.Set("enum", values)
	case schema.Union:
		body.SetText("discriminator", s.discriminator)
		body.Set("union", w.members(s.name, s, w.reserved.Variants))
	default:
		body.Set("fields", w.members(s.name, s, w.reserved.StructFields))
	}
	return body.Node
}

func (w writer) members(owner string, s *shape, reserved []string) *yaml.Node {
	members := yamldoc.Block()
	for i, goName := range memberGoNames(s, reserved) {
		m := s.members[i]
		path := owner + "." + strings.Trim(fmt.Sprintf("%q", m.name), `"`)
		members.Set(m.name, options("type", m.value.String(), m, goName), w.report(m.at, path, m.value.notes)...)
	}
	return members.Node
}

// options writes a member, as bare text if its first option is its only one.
func options(first, value string, m member, goName string) *yaml.Node {
	o := yamldoc.Flow()
	o.SetText(first, value)
	o.SetFlag("optional", m.optional)
	o.SetFlag("nullable", m.value.nullable)
	for _, option := range m.value.options {
		if option.name == "pattern" {
			o.SetText(option.name, option.text)
		} else {
			o.Set(option.name, yamldoc.Bare(option.text))
		}
	}
	if goName != schema.GoName(m.name) {
		o.SetText("go_name", goName)
	}
	o.SetFlag("deprecated", m.deprecated)
	if o.SetText("description", m.description); m.description != "" {
		o.Style = 0
	}
	return o.Shorthand()
}
