package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/outboxgen/outboxgen/schema"
)

const maxTypeNesting = 12 // of lists and maps

// A value is a type of the YAML language, with its options.
type value struct {
	kind     schema.Kind
	elem     *value
	shape    *shape
	nullable bool
	options  []option
	notes    []string // how it differs from the source
}

type option struct{ name, text string }

func (v *value) notef(format string, args ...any) {
	v.notes = union(v.notes, []string{fmt.Sprintf(format, args...)})
}

// innermost returns the type of v's elements, at any depth.
func (v *value) innermost() *value {
	for v.elem != nil {
		v = v.elem
	}
	return v
}

// A shape is an entry of `types`, or the payload of an event.
type shape struct {
	kind          schema.Kind
	members       []member // fields, enum values or variants
	discriminator string
	notes         []string
	description   string
	declared      *node // the named schema that it comes from, or nil
	at            *node
	uses          []use
	name          string
}

type member struct {
	name, description    string
	optional, deprecated bool
	value                value
	at                   *node
}

// A use is a place where a shape stands, which suggests a name for it.
type use struct {
	name  string
	owner *shape
	depth int // in lists and maps
}

func opaque(format string, args ...any) value {
	return value{kind: schema.JSON, notes: []string{"json, because " + fmt.Sprintf(format, args...)}}
}

func (c *converter) valueOf(all alternatives, at use) value {
	all, guessed := guessTypes(all)
	as := all.only(^nullType)
	var v value
	switch types := as.types(); {
	case !c.step(len(all)):
		return value{kind: schema.JSON}
	case len(all) == 0:
		v = opaque("its schemas contradict each other")
	case types == 0:
		v = opaque("it is always null")
	case types == anyType&^nullType:
		v = value{kind: schema.JSON}
	case types == boolType:
		v = boolOf(as)
	case types&^numberType == 0:
		v = numberOf(as)
	case types == stringType:
		v = c.stringOf(as, at)
	case types == arrayType:
		v = c.listOf(as, at)
	case types == objectType:
		v = c.objectOf(as, at)
	default:
		v = opaque("it may be %s", all.types())
	}
	if v.kind != schema.JSON {
		v.notes = union(v.notes, guessed)
		v.noteUnchecked(as, "multipleOf uniqueItems contains "+conditionKeywords)
	}
	if v.nullable = all.types()&nullType != 0; v.kind == schema.JSON && v.nullable {
		v.nullable, v.options = false, nil // null is one of its values, but not of a go_type
	}
	for _, a := range all {
		v.notes = union(v.notes, a.notes)
	}
	return v
}

const conditionKeywords = "not if dependencies dependentRequired dependentSchemas propertyNames"

// guessTypes takes a schema with properties or items, and no type, as its author means it.
func guessTypes(as alternatives) (guessed alternatives, notes []string) {
	guessed = slices.Clone(as)
	for i, a := range guessed {
		switch {
		case a.types != anyType:
			continue
		case a.has("properties"):
			guessed[i].types = objectType
		case a.has("items prefixItems"):
			guessed[i].types = arrayType
		default:
			continue
		}
		notes = []string{fmt.Sprintf("taken for an %s, though its schema gives no type and so allows any", guessed[i].types)}
	}
	return guessed, notes
}

func (v *value) noteUnchecked(as alternatives, keywords string) {
	var found []string
	for keyword := range strings.FieldsSeq(keywords) {
		if !as.every(func(a alternative) bool { return !a.has(keyword) || a.says(keyword, "false") }) {
			found = append(found, keyword)
		}
	}
	if len(found) > 0 {
		v.notef("not checked: %s", strings.Join(found, ", "))
	}
}

func (c *converter) listOf(as alternatives, at use) value {
	var items alternatives
	tuple := false
	for _, a := range as {
		positions := a.each("prefixItems")
		rest := a.each("items")
		if i := slices.IndexFunc(rest, func(n *node) bool { return n.is(arrayType) }); i >= 0 {
			positions, rest = rest[i:], rest[i].parent.get("additionalItems").alone()
		} else if len(positions) > 0 {
			rest = positions[0].parent.get("items").alone()
		}
		if len(positions) > 0 {
			tuple = true
			for _, position := range positions[0].children {
				items = append(items, c.expand(position)...)
			}
			if _, most := lengthBounds(a, "minItems", "maxItems"); most <= len(positions[0].children) {
				continue
			}
		}
		items = append(items, c.allOf(rest)...)
	}
	v := c.container(schema.List, items, at)
	if tuple {
		v.notef("a list, because the language has no tuples")
	}
	v.boundLength(as, "minItems", "maxItems")
	return v
}

// container returns a list or map. Its elements can have no options, and cannot be null.
func (c *converter) container(kind schema.Kind, elements alternatives, at use) value {
	elem := value{kind: schema.JSON}
	at.name, at.depth = singular(at.name), at.depth+1
	switch key := elements.key(); {
	case len(elements) == 0:
	case at.depth > maxTypeNesting || slices.Contains(c.containers[at.owner], key):
		elem = opaque("lists and maps nest here without end")
	default:
		outer := c.containers[at.owner]
		c.containers[at.owner] = append(outer, key)
		elem = c.valueOf(elements, at)
		c.containers[at.owner] = outer
	}
	switch {
	case elem.nullable:
		elem = opaque("it may be null")
	case len(elem.options) > 0:
		elem.options = nil
		elem.notef("not checked: its bounds or pattern")
	}
	if elem.shape != nil && len(elements[0].parts) > 0 {
		elem.shape.description = cmp.Or(elem.shape.description, describe(elements[0].parts[0]))
	}
	v := value{kind: kind, elem: &elem}
	for _, note := range elem.notes {
		v.notef("each element: %s", note)
	}
	return v
}

// named returns the shape for as, and fills it if it is new. A shape is known
// before it is filled, so that it can contain itself.
func (c *converter) named(kind schema.Kind, as alternatives, tag string, at use, fill func(*shape)) value {
	key := as.key()
	s := c.shapes[string(kind)+key+tag]
	if s == nil {
		s = &shape{kind: kind, declared: c.groups[key]}
		if len(as) == 1 {
			s.declared = as[0].declared
		}
		if i := slices.IndexFunc(as, func(a alternative) bool { return len(a.parts) > 0 }); i >= 0 {
			s.at = as[i].parts[0]
		}
		s.description = describe(s.declared)
		c.shapes[string(kind)+key+tag] = s
		c.unfilled = append(c.unfilled, func() { fill(s) })
	}
	s.uses = append(s.uses, at)
	return value{kind: kind, shape: s}
}

// describe returns a schema's description, or a title that is more than a name.
func describe(n *node) string {
	if title := n.str("title"); n.str("description") == "" && strings.Contains(title, " ") {
		return strings.TrimSpace(title)
	}
	return strings.TrimSpace(n.str("description"))
}
