package convert

import (
	"fmt"
	"slices"
	"strconv"
)

// An alternative is one way to satisfy a schema.
type alternative struct {
	parts    []*node  // their keywords all apply, except the combining ones
	types    jsonType // what the parts allow
	declared *node    // the named schema that this stands for, or nil
	skipped  []*node  // schemas of which some apply, too many to write out
	notes    []string
}

type alternatives []alternative

var anything = alternatives{{types: anyType}}

func unknowable(format string, args ...any) alternatives {
	return alternatives{{types: anyType, notes: []string{fmt.Sprintf(format, args...)}}}
}

func (a alternative) has(keywords string) bool {
	return slices.ContainsFunc(a.parts, func(n *node) bool { return n.hasAny(keywords) })
}

// each returns the value of a keyword in every part that has it.
func (a alternative) each(keyword string) []*node {
	var values []*node
	for _, part := range a.parts {
		if value := part.get(keyword); value != nil {
			values = append(values, value)
		}
	}
	return values
}

func (a alternative) says(keyword string, texts ...string) bool {
	return slices.ContainsFunc(a.each(keyword), func(n *node) bool { return slices.Contains(texts, n.text) })
}

// values returns the values of a kind that a lists, or nil if it allows others.
func (a alternative) values(kind jsonType) []*node {
	var values []*node
	for _, part := range a.parts {
		listed, _ := listedValues(part)
		listed = slices.DeleteFunc(slices.Clone(listed), func(n *node) bool { return !n.is(kind) })
		allowed := make(map[string]bool)
		for _, value := range listed {
			allowed[value.text] = true
		}
		common := slices.DeleteFunc(slices.Clone(values), func(n *node) bool { return !allowed[n.text] })
		if len(common) > 0 {
			values = common
		} else if len(listed) > 0 {
			values = listed
		}
	}
	return values
}

// only returns the alternatives that allow one of types, each once.
func (as alternatives) only(types jsonType) alternatives {
	var kept alternatives
	seen := make(map[string]bool)
	for _, a := range as {
		a.types &= types
		if key := (alternatives{a}).key(); a.types != 0 && !seen[key] {
			seen[key], kept = true, append(kept, a)
		}
	}
	return kept
}

func (as alternatives) key() string {
	var key []byte
	for _, a := range as {
		for _, part := range slices.Concat(a.parts, a.skipped) {
			key = append(strconv.AppendInt(key, int64(part.serial), 36), ' ')
		}
		key = fmt.Appendf(key, "%d%q|", a.types, a.notes)
	}
	return string(key)
}

func (as alternatives) every(test func(alternative) bool) bool {
	return !slices.ContainsFunc(as, func(a alternative) bool { return !test(a) })
}

func (as alternatives) types() (types jsonType) {
	for _, a := range as {
		types |= a.types
	}
	return types
}

// values returns the distinct values that as lists, or nil if it allows others.
func (as alternatives) values(kind jsonType) []*node {
	var values []*node
	seen := make(map[string]bool)
	for _, a := range as {
		own := a.values(kind)
		if own == nil {
			return nil
		}
		for _, n := range own {
			if !seen[n.text] {
				seen[n.text], values = true, append(values, n)
			}
		}
	}
	return values
}
