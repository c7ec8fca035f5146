package convert

import (
	"cmp"
	"slices"

	"github.com/outboxgen/outboxgen/schema"
)

// unionOf returns a union, if a required string tells the alternatives apart.
func (c *converter) unionOf(as alternatives, at use) (value, bool) {
	if len(as) < 2 {
		return value{}, false
	}
	for _, name := range as[0].required() {
		discriminator := name.text
		tags, variants := c.variants(as, discriminator)
		if len(tags) < 2 || !schema.IsWireName(discriminator) {
			continue
		}
		return c.named(schema.Union, as, "", at, func(s *shape) {
			s.discriminator = discriminator
			for _, tag := range tags {
				variant := c.structOf(variants[tag], discriminator, use{name: tag + " " + at.name, owner: s})
				if parts := variants[tag][0].parts; len(parts) > 0 {
					variant.shape.description = cmp.Or(variant.shape.description, describe(parts[len(parts)-1]))
				}
				s.members = append(s.members, member{name: tag, value: variant})
			}
		}), true
	}
	return value{}, false
}

// variants sorts as by the value of a field. It returns nothing if an
// alternative leaves the value open, or if one value is common to all.
func (c *converter) variants(as alternatives, field string) (tags []string, variants map[string]alternatives) {
	variants = make(map[string]alternatives)
	for _, a := range as {
		own := c.tags(a, field)
		if len(own) == 0 || !a.requires(field) {
			return nil, nil
		}
		for _, tag := range own {
			if variants[tag] == nil {
				tags = append(tags, tag)
			}
			if variants[tag] = append(variants[tag], a); len(variants[tag]) == len(as) || !schema.IsWireName(tag) {
				return nil, nil
			}
		}
	}
	return tags, variants
}

// tags returns the values that a field has in a.
func (c *converter) tags(a alternative, field string) (tags []string) {
	allowed := c.allOf(a.declarations(field))
	if allowed.types() != stringType {
		return nil
	}
	values := allowed.values(stringType)
	// OpenAPI names the variants in a mapping, or after their schemas.
	for _, discriminator := range a.each("discriminator") {
		if discriminator.str("propertyName") != field || len(values) == 1 {
			continue
		}
		for _, entry := range discriminator.get("mapping").all() {
			target, _ := c.resolve(discriminator, entry.text) // a file that cannot be read is reported where oneOf refers to it
			if slices.ContainsFunc(a.parts, func(part *node) bool {
				return part.partOf() == target || part.partOf().declaredName() == entry.text
			}) {
				tags = append(tags, entry.key)
			}
		}
		if len(tags) == 0 && len(values) == 0 {
			tags = implicitTag(a, discriminator.parent)
		}
	}
	if len(tags) == 0 {
		for _, n := range values {
			tags = append(tags, n.text)
		}
	}
	return tags
}

// partOf returns the schema whose allOf holds n, or n itself.
func (n *node) partOf() *node {
	for n.parent.is(arrayType) && n.parent.key == "allOf" {
		n = n.parent.parent
	}
	return n
}

func implicitTag(a alternative, union *node) []string {
	if last := a.parts[len(a.parts)-1].partOf(); last != union && last.declaredName() != "" {
		return []string{last.declaredName()}
	}
	return nil
}
