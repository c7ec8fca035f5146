package convert

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Every schema is first put in one form: alternatives, each of which is a list of
// plain schemas that all apply. Where something must give, the form accepts more
// than the source, never less.

const (
	maxAlternatives = 1024
	maxSteps        = 5_000_000

	valueKeywords = `type enum const format contentEncoding minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
		minLength maxLength pattern not if discriminator ` + arrayKeywords + " " + objectKeywords
	arrayKeywords  = "items prefixItems minItems maxItems uniqueItems contains"
	objectKeywords = `properties required additionalProperties patternProperties unevaluatedProperties propertyNames
		minProperties maxProperties dependencies dependentRequired dependentSchemas`
	combiningKeywords = "$ref $dynamicRef $recursiveRef allOf anyOf oneOf"
)

// expand returns the alternatives of the schema n.
func (c *converter) expand(n *node) alternatives {
	switch known, started := c.expanded[n]; {
	case started:
		return known
	case n.isFalse():
		return nil
	case !n.is(objectType):
		return anything
	}
	c.expanded[n] = unknowable("it is defined by nothing but itself")
	result := c.combine(n)
	if name := n.declaredName(); name != "" {
		result = slices.Clone(result)
		for i := range result {
			// A variant, or the target of a bare $ref, keeps its own name.
			if result[i].declared == nil || len(result) == 1 && n.hasAny("properties allOf") {
				result[i].declared = n
			}
		}
		if group := result.only(^nullType); len(group) > 1 {
			c.groups[group.key()] = cmp.Or(c.groups[group.key()], n)
		}
	}
	if n.get("nullable").isTrue() || n.get("x-nullable").isTrue() {
		result = append(slices.Clip(result), alternative{types: nullType})
	}
	c.expanded[n] = result
	return result
}

var earlyDraft = regexp.MustCompile(`draft-0[0-7]|iglucentral`)

func (c *converter) combine(n *node) alternatives {
	result := anything
	if ref := cmp.Or(n.str("$ref"), n.str("$dynamicRef"), n.str("$recursiveRef")); ref != "" {
		result = c.follow(n, ref)
		if earlyDraft.MatchString(n.doc.root.str("$schema")) {
			if n.hasAny("properties required allOf anyOf oneOf") {
				result = c.both(result, unknowable("the keywords beside $ref are ignored, as its draft says"))
			}
			return result
		}
	}
	for _, part := range n.get("allOf").all() {
		result = c.both(result, c.expand(part))
	}
	if n.hasAny(valueKeywords) {
		result = c.both(result, plain(n))
	}
	for _, keyword := range []string{"oneOf", "anyOf"} {
		var options alternatives
		for _, option := range n.get(keyword).all() {
			if ways := c.expand(option); c.step(len(ways)) {
				options = append(options, ways...)
			}
		}
		if len(n.get(keyword).all()) > 0 {
			result = c.both(result, options.only(anyType))
		}
	}
	return result
}

func (c *converter) follow(from *node, ref string) alternatives {
	target, err := c.resolve(from, ref)
	c.err = cmp.Or(c.err, err)
	if target == nil {
		return unknowable("cannot find $ref %.200q; %s", ref, missingRemedy(ref))
	}
	return c.expand(target)
}

func missingRemedy(ref string) string {
	if strings.HasPrefix(ref, "#") {
		return "the file has no such part"
	}
	return "nothing is downloaded, so put that file beside this one, or name it on the command line"
}

// plain is the alternative that n's own keywords make.
func plain(n *node) alternatives {
	a := alternative{parts: []*node{n}, types: anyType}
	if declared := n.get("type"); declared != nil {
		a.types = 0
		for _, name := range append([]*node{declared}, declared.children...) {
			switch known := typeNames[strings.ToLower(name.text)]; {
			case name.is(arrayType):
			case name.is(nullType): // YAML reads a bare null so
				a.types |= nullType
			case known != 0:
				a.types |= known
			default:
				return unknowable("%.80q is not a type of JSON Schema", name.text)
			}
		}
	}
	if values, listed := listedValues(n); listed {
		var kinds jsonType
		for _, value := range values {
			kinds |= value.kind
		}
		// The author means a listed null, even where the type leaves it out.
		a.types = cmp.Or(a.types&kinds, a.types) | kinds&nullType
	}
	return alternatives{a}
}

func listedValues(n *node) ([]*node, bool) {
	if value := n.get("const"); value != nil {
		return []*node{value}, true
	}
	return n.get("enum").all(), len(n.get("enum").all()) > 0
}

// both returns the ways to satisfy left and right at once.
func (c *converter) both(left, right alternatives) alternatives {
	if len(left) > 1 && len(right) > 1 && len(left)*len(right) > maxAlternatives {
		summary := alternative{notes: []string{"not checked: some of its alternatives, which are too many"}}
		for _, r := range right {
			summary.types |= r.types
			summary.skipped = union(summary.skipped, union(r.parts, r.skipped))
		}
		right = alternatives{summary}
	}
	var result alternatives
	for _, l := range left {
		for _, r := range right {
			if !c.step(1 + len(l.parts)*len(r.parts)) {
				return anything
			}
			if types := l.types & r.types; types != 0 {
				result = append(result, alternative{
					union(l.parts, r.parts), types, sharedName(l, r), union(l.skipped, r.skipped), union(l.notes, r.notes),
				})
			}
		}
	}
	return result
}

// sharedName returns the named schema that two alternatives together still are.
func sharedName(l, r alternative) *node {
	const reshaping = "properties required enum const"
	switch {
	case l.declared == r.declared, !r.has(reshaping) && l.declared != nil:
		return l.declared
	case !l.has(reshaping):
		return r.declared
	}
	return nil
}

// step counts work, and reports whether there may be more.
func (c *converter) step(cost int) bool {
	if c.steps += cost; c.steps > maxSteps && c.err == nil {
		c.err = invalidf("the schemas combine in too many ways; convert fewer files at once, or simplify their allOf, anyOf and oneOf")
	}
	return c.err == nil
}

// union returns a, and then what b has that a lacks. It changes neither.
func union[T comparable](a, b []T) []T {
	a = slices.Clip(a)
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}

func (c *converter) allOf(schemas []*node) alternatives {
	if len(schemas) == 0 {
		return anything
	}
	result := c.expand(schemas[0])
	for _, schema := range schemas[1:] {
		result = c.both(result, c.expand(schema))
	}
	return result
}
