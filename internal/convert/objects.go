package convert

import (
	"cmp"
	"slices"

	"github.com/outboxgen/outboxgen/schema"
)

// properties returns the first declaration of each property of as, in order.
func (c *converter) properties(as alternatives) []*node {
	var found []*node
	seen := make(map[string]bool)
	add := func(parts []*node) {
		for _, part := range parts {
			for _, property := range part.get("properties").all() {
				if c.steps++; !seen[property.key] {
					seen[property.key], found = true, append(found, property)
				}
			}
		}
	}
	for _, a := range as {
		add(a.parts)
	}
	for _, a := range as {
		add(a.skipped)
		for _, conditional := range conditionals(a) {
			for _, branch := range c.expand(conditional) {
				add(branch.parts)
			}
		}
	}
	return found
}

// conditionals returns the schemas that apply to some objects only.
func conditionals(a alternative) []*node {
	schemas := slices.Concat(a.each("then"), a.each("else"))
	for _, dependent := range slices.Concat(a.each("dependentSchemas"), a.each("dependencies")) {
		schemas = append(schemas, dependent.children...)
	}
	return schemas
}

// declarations returns the schemas that a gives the property called name.
func (a alternative) declarations(name string) []*node {
	var schemas []*node
	for _, properties := range a.each("properties") {
		schemas = append(schemas, properties.get(name).alone()...)
	}
	return schemas
}

// required returns the nodes that name a's required properties.
func (a alternative) required() []*node {
	var names []*node
	for _, list := range a.each("required") {
		names = append(names, list.children...)
	}
	return names
}

func (a alternative) requires(name string) bool {
	return slices.ContainsFunc(a.required(), func(n *node) bool { return n.text == name })
}

// others returns what a allows under the keys that it does not list.
func (c *converter) others(a alternative) alternatives {
	rest := a.each("additionalProperties")
	if len(rest) == 0 {
		rest = a.each("unevaluatedProperties")
	}
	allowed := slices.Clip(c.allOf(rest))
	for _, patterns := range a.each("patternProperties") {
		for _, property := range patterns.children {
			if slices.Contains([]string{"", ".*", "^.*$", "^.*"}, property.key) {
				return c.expand(property)
			}
			allowed = append(allowed, c.expand(property)...)
		}
	}
	return allowed
}

// describesOthers reports whether a has a schema for keys that it does not list.
func (c *converter) describesOthers(a alternative) bool {
	return !c.others(a).every(func(other alternative) bool { return len(other.parts) == 0 })
}

func (c *converter) objectOf(as alternatives, at use) value {
	properties := c.properties(as)
	closed := func(a alternative) bool { return len(c.others(a)) == 0 }
	if len(properties) == 0 && !as.every(closed) {
		return c.mapOf(as, nil, at)
	}
	if v, ok := c.unionOf(as, at); ok {
		return v
	}
	var reason string
	switch {
	case len(properties) > schema.MaxFields:
		reason = "it has too many properties"
	case slices.ContainsFunc(properties, func(p *node) bool { return !schema.IsWireName(p.key) }):
		reason = "a field cannot have a name that is empty, very long or unprintable"
	case slices.ContainsFunc(as, c.describesOthers):
		reason = "a struct would lose the keys that it does not list"
	case !as.every(func(a alternative) bool { return closed(a) || len(c.properties(alternatives{a})) == len(properties) }):
		return opaque("it is one of several objects that no field tells apart")
	default:
		return c.structOf(as, "", at)
	}
	v := c.mapOf(as, properties, at)
	v.notes = append([]string{"a map, because " + reason}, v.notes...)
	return v
}

func (c *converter) mapOf(as alternatives, properties []*node, at use) value {
	var values alternatives
	for _, a := range as {
		values = append(values, c.others(a)...)
		for _, property := range properties {
			if schemas := a.declarations(property.key); len(schemas) > 0 {
				values = append(values, c.allOf(schemas)...)
			}
		}
	}
	if len(properties) > 0 && len(values.only(^nullType)) > 1 && values.types()&(objectType|arrayType) != 0 {
		values = anything // the listed properties and the rest have no shape in common
	}
	v := c.container(schema.Map, values, at)
	v.noteUnchecked(as, "required patternProperties")
	v.boundLength(as, "minProperties", "maxProperties")
	return v
}

// structOf merges as into one struct, which lacks the field called without.
func (c *converter) structOf(as alternatives, without string, at use) value {
	return c.named(schema.Struct, as, without, at, func(s *shape) {
		listed := make(map[string]bool)
		add := func(name string, at *node) {
			switch {
			case listed[name], name == without && name != "":
			case !schema.IsWireName(name) || len(s.members) == schema.MaxFields:
				c.notef(at, "%.80q is left out, because the language cannot hold it", name)
			default:
				if m, possible := c.field(s, as, name, at); possible {
					s.members = append(s.members, m)
				}
			}
			listed[name] = true
		}
		for _, property := range c.properties(as) {
			add(property.key, property)
		}
		for _, a := range as {
			for _, name := range a.required() {
				add(name.text, name)
			}
		}
		if len(as) > 1 {
			s.notes = append(s.notes, "its alternatives are merged: a field has the type that those which list it give it, and is optional unless all require it")
		}
		if slices.ContainsFunc(as, c.describesOthers) {
			s.notes = append(s.notes, "keys that it does not list are accepted and dropped, and cannot be sent")
		}
	})
}

func (c *converter) field(owner *shape, as alternatives, name string, at *node) (m member, possible bool) {
	m = member{name: name, at: at, optional: !as.every(func(a alternative) bool { return a.requires(name) })}
	var (
		allowed alternatives
		schemas []*node
	)
	for _, a := range as {
		if own := a.declarations(name); len(own) > 0 {
			allowed, schemas = append(allowed, c.allOf(own)...), append(schemas, own...)
		} else if a.requires(name) {
			allowed = append(allowed, anything...)
		}
	}
	switch {
	case len(schemas) == 0 && at.is(objectType):
		m.value, m.description = opaque("its schema applies only on a condition"), describe(at)
		return m, true
	case len(allowed) == 0 && slices.ContainsFunc(schemas, (*node).isFalse):
		return m, false
	}
	m.value = c.valueOf(allowed, use{name: name, owner: owner})
	for _, n := range schemas {
		m.description = cmp.Or(m.description, describe(n))
		m.deprecated = m.deprecated || n.get("deprecated").isTrue()
	}
	// What $ref or anyOf leads to describes the field, unless it becomes a type of its own.
	if s := m.value.shape; s == nil || s.declared == nil {
		single := len(allowed.only(^nullType)) == 1
		for _, a := range allowed {
			m.description = cmp.Or(m.description, describe(a.declared))
			if len(a.parts) > 0 && single {
				m.description = cmp.Or(m.description, describe(a.parts[0]))
			}
		}
	}
	return m, true
}
