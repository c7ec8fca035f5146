package schema

import (
	"slices"
	"strings"
)

// parts lists the types that a value of t has to hold: all of them for a struct,
// and one of them for a union.
func parts(t *Named) []*Named {
	var held []*Named
	for _, f := range t.Fields {
		if f.Type.Named != nil && f.Type.Named.Import == nil && !f.Optional && !f.Nullable {
			held = append(held, f.Type.Named)
		}
	}
	for _, v := range t.Variants {
		if v.Type.Import != nil {
			return nil // an imported type is finite, and so is a union that offers one
		}
		held = append(held, v.Type)
	}
	return held
}

// endless returns the types that no finite value satisfies.
func endless(types []*Named) map[*Named]bool {
	waiting := make(map[*Named]int) // parts that must yet prove finite
	holders := make(map[*Named][]*Named)
	result := make(map[*Named]bool)
	var finite []*Named
	for _, t := range types {
		held := parts(t)
		for _, part := range held {
			holders[part] = append(holders[part], t)
		}
		result[t], waiting[t] = true, len(held)
		if t.Kind == Union {
			waiting[t] = min(len(held), 1)
		}
		if waiting[t] == 0 {
			finite = append(finite, t)
		}
	}
	for i := 0; i < len(finite); i++ {
		delete(result, finite[i])
		for _, holder := range holders[finite[i]] {
			if waiting[holder]--; waiting[holder] == 0 {
				finite = append(finite, holder)
			}
		}
	}
	return result
}

// refuseEndless reports each cycle once, and not the types that lead into it.
func (p *parser) refuseEndless(types []*Named) {
	isEndless := endless(types)
	visited := make(map[*Named]bool)
	for _, t := range types {
		var trail []string
		for isEndless[t] && !visited[t] {
			visited[t] = true
			trail = append(trail, t.Name)
			held := parts(t)
			t = held[slices.IndexFunc(held, func(part *Named) bool { return isEndless[part] })]
		}
		if start := slices.Index(trail, t.Name); start >= 0 {
			p.problems.Addf(t.Pos, "type %q must contain itself (%.200s), so no value of it could end; make a field on the way optional, nullable or a list",
				t.Name, strings.Join(append(trail[start:], t.Name), " > "))
		}
	}
}
