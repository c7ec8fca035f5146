// Package yamldoc reads a file's one YAML document, and writes documents whose
// keys keep their order and whose text reads back exactly.
package yamldoc

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// Decode returns the root of the first document in data, or nil if there is none.
// If another follows, second is that document. Empty ones do not count.
func Decode(data []byte) (root, second *yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil, nil
		case err != nil:
			return nil, nil, err
		case doc.Content[0].Tag == "!!null":
		case root != nil:
			return root, &doc, nil
		default:
			root = doc.Content[0]
		}
	}
}

// Encode spells a node, or a struct with yaml tags, with indents of two spaces.
func Encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(value), encoder.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// Text returns a string. It asks for quotes where the encoder's own choice might
// not read back the same.
func Text(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	unprintable := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if text == "<<" || strings.TrimSpace(text) != text || strings.ContainsFunc(text, unprintable) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// Bare returns a scalar that is written without quotes, such as a number.
func Bare(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

// A Mapping is a YAML mapping under construction.
type Mapping struct{ *yaml.Node }

// Block returns a mapping that has a line for each key.
func Block() Mapping { return Mapping{&yaml.Node{Kind: yaml.MappingNode}} }

// Flow returns a mapping that is written in braces.
func Flow() Mapping { return Mapping{&yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}} }

// Set adds a key, with a line above it for each comment.
func (m Mapping) Set(key string, value *yaml.Node, comments ...string) {
	k := Text(key)
	k.HeadComment = strings.Join(comments, "\n")
	m.Content = append(m.Content, k, value)
}

// SetText adds a key, unless text is empty.
func (m Mapping) SetText(key, text string) {
	if text != "" {
		m.Set(key, Text(text))
	}
}

// SetFlag adds a key, unless on is false.
func (m Mapping) SetFlag(key string, on bool) {
	if on {
		m.Set(key, Bare("true"))
	}
}

// Shorthand returns the value alone if m has one key, and otherwise m.
func (m Mapping) Shorthand() *yaml.Node {
	if len(m.Content) == 2 {
		return m.Content[1]
	}
	return m.Node
}
