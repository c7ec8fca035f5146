package compat

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/outboxgen/outboxgen/schema"
)

// A shapeWriter spells the JSON that a type allows, with no names of types and
// no order of fields. Each type is written once, and is #n where it comes again.
// Lock files hold this text, so a change to it needs a new format version.
type shapeWriter struct {
	strings.Builder
	seen map[*schema.Named]int
}

func shapeOf(write func(*shapeWriter)) string {
	w := &shapeWriter{seen: make(map[*schema.Named]int)}
	write(w)
	return w.String()
}

func eventShape(e *schema.Event) string { return shapeOf(func(w *shapeWriter) { w.fields(e.Fields) }) }

func variantShape(v *schema.Variant) string { return shapeOf(func(w *shapeWriter) { w.named(v.Type) }) }

// fieldShape leaves out optional, since a field that comes back has to be.
func fieldShape(f *schema.Field) string { return shapeOf(func(w *shapeWriter) { w.field(f) }) }

func (w *shapeWriter) field(f *schema.Field) {
	w.WriteString(either(f.Nullable, "nullable ", ""))
	w.typ(f.Type)
	w.WriteString(boundsText(f.Bounds))
}

func (w *shapeWriter) typ(t schema.Type) {
	switch {
	case t.Named != nil:
		w.named(t.Named)
	case t.Elem != nil:
		w.WriteString(string(t.Kind) + "<")
		w.typ(*t.Elem)
		w.WriteString(">")
	default:
		w.WriteString(string(t.Kind))
	}
}

func (w *shapeWriter) named(t *schema.Named) {
	if n := w.seen[t]; n > 0 {
		w.WriteString("#" + strconv.Itoa(n))
		return
	}
	w.seen[t] = len(w.seen) + 1
	switch t.Kind {
	case schema.Enum:
		w.WriteString("enum") // it may gain values
	case schema.Union:
		w.WriteString("union by " + strconv.Quote(t.Discriminator) + " ")
		members(w, t.Variants, func(v *schema.Variant) string { return v.Name }, func(v *schema.Variant) { w.named(v.Type) })
	default:
		w.fields(t.Fields)
	}
}

func (w *shapeWriter) fields(fields []*schema.Field) {
	members(w, fields, func(f *schema.Field) string { return f.Name }, func(f *schema.Field) {
		w.WriteString(either(f.Optional, "optional ", ""))
		w.field(f)
	})
}

func members[T any](w *shapeWriter, all []T, name func(T) string, write func(T)) {
	w.WriteString("{")
	for i, member := range slices.SortedFunc(slices.Values(all), func(a, b T) int { return cmp.Compare(name(a), name(b)) }) {
		w.WriteString(either(i > 0, ", ", "") + strconv.Quote(name(member)) + ": ")
		write(member)
	}
	w.WriteString("}")
}
