package store

import (
	"math"
	"slices"
	"sort"
)

// End is past every position.
const End = math.MaxInt64

// Range is the positions from From up to, but not including, To.
type Range struct{ From, To int64 }

// Set is a set of positions: rising ranges that are not empty and do not touch.
// No method changes a Set, so copies may share memory.
type Set []Range

// Everything is the set of all positions.
func Everything() Set { return Below(End) }

// Below is the set of the positions under limit.
func Below(limit int64) Set {
	return Set(nil).extend(Range{1, limit})
}

// SetOf is the set of the given positions, which it sorts in place.
func SetOf(positions []int64) Set {
	slices.Sort(positions)
	var s Set
	for _, p := range positions {
		s = s.extend(Range{p, p + 1})
	}
	return s
}

// Contains reports whether position is in s.
func (s Set) Contains(position int64) bool {
	i := sort.Search(len(s), func(i int) bool { return s[i].To > position })
	return i < len(s) && s[i].From <= position
}

// Equal reports whether s and other hold the same positions.
func (s Set) Equal(other Set) bool {
	shared := len(s) > 0 && len(s) == len(other) && &s[0] == &other[0]
	return shared || slices.Equal(s, other)
}

// Union is the positions that are in s or in other.
func (s Set) Union(other Set) Set {
	if len(other) == 0 {
		return s
	}
	union := make(Set, 0, max(len(s), len(other)))
	for len(s)+len(other) > 0 {
		if len(s) == 0 || len(other) > 0 && other[0].From < s[0].From {
			s, other = other, s
		}
		union, s = union.extend(s[0]), s[1:]
	}
	return union
}

// Minus is the positions that are in s but not in other.
func (s Set) Minus(other Set) Set {
	if len(other) == 0 {
		return s
	}
	rest := make(Set, 0, len(s))
	for _, r := range s {
		for len(other) > 0 && other[0].From < r.To {
			rest = rest.extend(Range{r.From, other[0].From})
			r.From = max(r.From, other[0].To)
			if other[0].To > r.To {
				break // it may cut the next range too
			}
			other = other[1:]
		}
		rest = rest.extend(r)
	}
	return rest
}

// Intersect is the positions that are in s and in other.
func (s Set) Intersect(other Set) Set { return s.Minus(s.Minus(other)) }

// extend adds a range that starts no earlier than the last one in s.
func (s Set) extend(r Range) Set {
	switch last := len(s) - 1; {
	case r.From >= r.To:
		return s
	case last >= 0 && r.From <= s[last].To:
		s[last].To = max(s[last].To, r.To)
		return s
	default:
		return append(s, r)
	}
}
