package convert

import (
	"bytes"
	"encoding/json"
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

// Error names the file and the cause.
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
