package schema

// A TypeSet holds types, and all the types that those lead to.
type TypeSet map[*Named]bool

// Add adds t, which may be nil.
func (s TypeSet) Add(t *Named) {
	if t == nil || s[t] {
		return
	}
	s[t] = true
	s.AddFields(t.Fields)
	for _, v := range t.Variants {
		s.Add(v.Type)
	}
}

// AddFields adds the types of fields.
func (s TypeSet) AddFields(fields []*Field) {
	for _, f := range fields {
		s.Add(f.Type.Innermost().Named)
	}
}
