package export

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/outboxgen/outboxgen/schema"
)

// A catalogue is a file's events and types, with the imported ones that it uses.
// Each has a key that is safe in a URL, and among AsyncAPI's components.
type catalogue struct {
	*schema.File
	events []*schema.Event
	types  []*schema.Named
	keys   map[*schema.Decl]string
}

var unsafeInKey = regexp.MustCompile(`[^\w.-]`)

func newCatalogue(f *schema.File) catalogue {
	c := catalogue{f, slices.Clone(f.Events), slices.Clone(f.Types), make(map[*schema.Decl]string)}
	for _, imp := range f.Imports {
		c.events, c.types = append(c.events, imp.Used.Events...), append(c.types, imp.Used.Types...)
	}
	taken := make(map[string]bool)
	claim := func(d *schema.Decl, name string) {
		key := unsafeInKey.ReplaceAllStringFunc(name, func(char string) string { return fmt.Sprintf("%x", char) })
		for taken[key] {
			key += "_"
		}
		taken[key], c.keys[d] = true, key
	}
	for _, e := range c.events {
		claim(&e.Decl, e.QualifiedName())
	}
	for _, t := range c.types {
		claim(&t.Decl, t.QualifiedName())
	}
	return c
}
