package convert

import (
	"fmt"
	"net/url"
	"strings"
)

// A jsonType is a set of JSON's types.
type jsonType uint8

const (
	nullType jsonType = 1 << iota
	boolType
	integerType
	fractionType
	stringType
	arrayType
	objectType

	numberType = integerType | fractionType
	anyType    = objectType<<1 - 1
)

var typeNames = map[string]jsonType{
	"null": nullType, "boolean": boolType, "integer": integerType, "number": numberType,
	"string": stringType, "array": arrayType, "object": objectType,
}

func (t jsonType) String() string {
	var names []string
	for _, name := range []string{"object", "array", "string", "number", "boolean", "null"} {
		if t&typeNames[name] != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

// A node is a JSON value that knows its place. Its readers take nil for a value
// that is absent.
type node struct {
	kind     jsonType
	text     string  // of a scalar
	children []*node // items or members, in the file's order
	byKey    map[string]*node

	serial int
	key    string
	parent *node
	doc    *document
	line   int

	// These two are set on schemas alone.
	resource *node    // the nearest schema with an $id, or the root
	base     *url.URL // what references are relative to
}

func (n *node) is(kind jsonType) bool { return n != nil && n.kind&kind != 0 }

func (n *node) isFalse() bool { return n.is(boolType) && n.text == "false" }

func (n *node) isTrue() bool { return n.is(boolType) && n.text == "true" }

func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	return n.byKey[key]
}

// str returns the member called key, if it is a string.
func (n *node) str(key string) string {
	if member := n.get(key); member.is(stringType) {
		return member.text
	}
	return ""
}

func (n *node) all() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// hasAny reports whether n has one of the keys, which spaces separate.
func (n *node) hasAny(keys string) bool {
	for key := range strings.FieldsSeq(keys) {
		if n.get(key) != nil {
			return true
		}
	}
	return false
}

func (n *node) place() string { return fmt.Sprintf("%s:%d", n.doc.name, n.line) }

// declaredName returns the name of an entry of $defs or the like, or of a file.
func (n *node) declaredName() string {
	if n.parent == nil {
		return n.doc.stem()
	}
	for holder := n.parent; holder != nil && holder.resource == nil; holder = holder.parent {
		if holder.key == "$defs" || holder.key == "definitions" || holder.key == "schemas" {
			return n.key
		}
	}
	return ""
}

// alone returns n as a list.
func (n *node) alone() []*node {
	if n == nil {
		return nil
	}
	return []*node{n}
}
