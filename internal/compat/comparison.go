package compat

import (
	"cmp"

	"github.com/outboxgen/outboxgen/internal/lockfile"
	"github.com/outboxgen/outboxgen/schema"
)

const none = "none"

// A comparison walks two versions together, one event at a time.
type comparison struct {
	top      subject
	findings []Finding
	index    map[findingKey]int
	retired  []lockfile.Retired
	same     map[typePair]bool // known to hold no change, at any depth

	// These belong to the walk of one event, or of one type that no event holds.
	event   string
	place   lockfile.Retired
	gone    []lockfile.Retired              // each once, at the first path that leads to it
	visited map[typePair][]lockfile.Retired // what is gone under each, by its path from there
	changed bool
}

type findingKey struct {
	rule            *Rule
	at, before, now string
}

type typePair struct{ before, now *schema.Named }

// A subject is the declaration that a finding is about.
type subject struct {
	name     string
	pos      schema.Pos
	imported bool // so pos is the import's, for its members too
}

func (s subject) member(d schema.Decl) subject {
	if !s.imported {
		s.pos = d.Pos
	}
	return s.lost(d)
}

// lost is a member that is gone, and so has only its owner's position.
func (s subject) lost(d schema.Decl) subject {
	s.name += "." + d.Name
	return s
}

func subjectOf(name string, d schema.Decl, imp *schema.Import) subject {
	if imp != nil {
		return subject{name, imp.Pos, true}
	}
	return subject{name: name, pos: d.Pos}
}

func newComparison(start schema.Pos) *comparison {
	return &comparison{top: subject{pos: start}, index: make(map[findingKey]int), same: make(map[typePair]bool)}
}

func (c *comparison) option(name string) subject { return subject{name: name, pos: c.top.pos} }

func (c *comparison) report(r *Rule, s subject, before, now string) {
	c.changed = true
	key := findingKey{r, s.name, before, now}
	i, known := c.index[key]
	if !known {
		i, c.index[key] = len(c.findings), len(c.findings)
		c.findings = append(c.findings, Finding{Rule: r, Pos: s.pos, At: s.name, Old: before, New: now})
	}
	if f := &c.findings[i]; c.event != "" && (len(f.Events) == 0 || f.Events[len(f.Events)-1] != c.event) {
		f.Events = append(f.Events, c.event)
	}
}

func (c *comparison) differ(r *Rule, s subject, before, now string) {
	if before != now {
		c.report(r, s, cmp.Or(before, none), cmp.Or(now, none))
	}
}

// walk compares what lies under one event, or one type that no event holds.
func (c *comparison) walk(event string, root lockfile.Retired, compare func()) {
	c.event, c.place, c.gone, c.changed = event, root, nil, false
	c.visited = make(map[typePair][]lockfile.Retired)
	compare()
	c.retired = append(c.retired, c.gone...)
	if !c.changed {
		for pair := range c.visited {
			c.same[pair] = true
		}
	}
	c.event = ""
}
