package convert

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileBytes = 64 << 20
	maxValues    = 2_000_000 // of one file, with its aliases written out
	maxNesting   = 256
)

// A document is one file.
type document struct {
	name string // as messages give it
	path string // absolute
	root *node
	ids  map[string]*node // by resolved $id or anchor
}

var extensions = regexp.MustCompile(`(?i)([._-]schema)?(\.(json|ya?ml|jsonschema))?$`)

func stem(path string) string { return extensions.ReplaceAllString(filepath.Base(path), "") }

func (d *document) stem() string { return stem(d.path) }

// An InputError says that a file was read, and is no JSON Schema.
type InputError struct{ message string }

func (e *InputError) Error() string { return e.message }

func invalidf(format string, args ...any) error { return &InputError{fmt.Sprintf(format, args...)} }

// A reader builds the nodes of one document.
type reader struct {
	*library
	doc    *document
	values int
}

func (l *library) read(doc *document) error {
	f, err := os.Open(doc.path)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	r := reader{library: l, doc: doc}
	switch {
	case err != nil:
		return err
	case len(data) > maxFileBytes:
		return invalidf("%s: the file is larger than the limit of %d MiB", doc.name, maxFileBytes>>20)
	case !utf8.Valid(data):
		return invalidf("%s: the file is not UTF-8; save it as UTF-8", doc.name)
	case len(bytes.TrimSpace(data)) == 0:
		return invalidf("%s: the file is empty", doc.name)
	case meantAsJSON(doc.path, data):
		doc.root, err = r.fromJSON(data)
	default:
		doc.root, err = r.fromYAML(data)
	}
	return err
}

var yamlName = regexp.MustCompile(`(?i)\.ya?ml$`)

// meantAsJSON is true of broken JSON too, in which YAML would read a comment as
// part of a key.
func meantAsJSON(path string, data []byte) bool {
	switch {
	case strings.EqualFold(filepath.Ext(path), ".json"):
		return true
	case yamlName.MatchString(path):
		return json.Valid(data) // the YAML library refuses some escapes of JSON
	}
	return bytes.HasPrefix(bytes.TrimSpace(data), []byte("{"))
}

func (r *reader) newNode(line, depth int) (*node, error) {
	r.serials++
	if r.values++; r.values > maxValues || depth > maxNesting {
		return nil, invalidf("%s:%d: past the limit of %d values or %d levels of nesting", r.doc.name, line, maxValues, maxNesting)
	}
	return &node{serial: r.serials, doc: r.doc, line: line}, nil
}

// add lets the last of two members with one key win, as validators do.
func (r *reader) add(parent *node, key string, child *node) {
	child.parent, child.key = parent, key
	if parent.kind == arrayType {
		parent.children = append(parent.children, child)
		return
	}
	if parent.byKey == nil {
		parent.byKey = make(map[string]*node)
	}
	if earlier := parent.byKey[key]; earlier != nil {
		r.notef(child, "%.80q is also given on line %d; the last one counts", key, earlier.line)
		parent.children[slices.Index(parent.children, earlier)] = child
	} else {
		parent.children = append(parent.children, child)
	}
	parent.byKey[key] = child
}

func (n *node) setNumber(text string) {
	n.kind, n.text = fractionType, text
	if value, _ := strconv.ParseFloat(text, 64); value == math.Trunc(value) {
		n.kind = integerType
	}
}

type jsonStream struct {
	*json.Decoder
	data          []byte
	counted, line int
}

func (r *reader) fromJSON(data []byte) (*node, error) {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return nil, invalidf("%s:%d: invalid JSON: %v", r.doc.name, 1+bytes.Count(data[:syntax.Offset], []byte("\n")), syntax)
	}
	s := &jsonStream{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	s.UseNumber()
	return r.jsonValue(s, 0)
}

func (r *reader) jsonValue(s *jsonStream, depth int) (*node, error) {
	token, err := s.Token()
	if err != nil {
		return nil, err
	}
	offset := int(s.InputOffset())
	s.line, s.counted = s.line+bytes.Count(s.data[s.counted:offset], []byte("\n")), offset
	n, err := r.newNode(s.line, depth)
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case string:
		n.kind, n.text = stringType, token
	case bool:
		n.kind, n.text = boolType, strconv.FormatBool(token)
	case json.Number:
		n.setNumber(token.String())
	case json.Delim:
		if n.kind = arrayType; token == '{' {
			n.kind = objectType
		}
		return n, r.jsonChildren(s, n, depth)
	default:
		n.kind = nullType
	}
	return n, nil
}

func (r *reader) jsonChildren(s *jsonStream, n *node, depth int) error {
	for s.More() {
		var key string
		if n.kind == objectType {
			token, err := s.Token()
			if err != nil {
				return err
			}
			key, _ = token.(string)
		}
		child, err := r.jsonValue(s, depth+1)
		if err != nil {
			return err
		}
		r.add(n, key, child)
	}
	_, err := s.Token()
	return err
}

func (r *reader) fromYAML(data []byte) (*node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, invalidf("%s: the file is empty", r.doc.name)
		case errors.Is(err, io.EOF):
			return r.yamlValue(root, 0)
		case err != nil:
			return nil, invalidf("%s: neither JSON nor YAML: %.200s", r.doc.name, strings.TrimPrefix(err.Error(), "yaml: "))
		case doc.Content[0].Tag == "!!null":
		case root != nil:
			return nil, invalidf("%s:%d: a second YAML document starts here; give each schema a file", r.doc.name, doc.Line)
		default:
			root = doc.Content[0]
		}
	}
}

func (r *reader) yamlValue(y *yaml.Node, depth int) (*node, error) {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	n, err := r.newNode(y.Line, depth)
	if err != nil {
		return nil, err
	}
	switch {
	case y.Kind == yaml.MappingNode:
		n.kind = objectType
		return n, r.yamlMembers(y, n, depth)
	case y.Kind == yaml.SequenceNode:
		n.kind = arrayType
		for _, item := range y.Content {
			child, err := r.yamlValue(item, depth+1)
			if err != nil {
				return nil, err
			}
			r.add(n, "", child)
		}
	case y.Tag == "!!null":
		n.kind = nullType
	case y.Tag == "!!bool":
		n.kind, n.text = boolType, strings.ToLower(y.Value)
	case y.Tag == "!!int" || y.Tag == "!!float":
		n.setNumber(strings.ReplaceAll(y.Value, "_", ""))
	default:
		n.kind, n.text = stringType, y.Value
	}
	return n, nil
}

func (r *reader) yamlMembers(y *yaml.Node, n *node, depth int) error {
	var merged []*node
	for pair := range slices.Chunk(y.Content, 2) {
		child, err := r.yamlValue(pair[1], depth+1)
		switch {
		case err != nil:
			return err
		case pair[0].Tag != "!!merge":
			child.line = pair[0].Line
			r.add(n, pair[0].Value, child)
		case child.is(arrayType):
			merged = append(merged, child.children...)
		default:
			merged = append(merged, child)
		}
	}
	for _, source := range merged {
		for _, member := range source.children {
			if n.get(member.key) == nil {
				r.add(n, member.key, member)
			}
		}
	}
	return nil
}
