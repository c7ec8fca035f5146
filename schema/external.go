package schema

import (
	"regexp"
	"slices"

	"gopkg.in/yaml.v3"
)

// A topic has at most 249 bytes, which the prefix and the aggregate share.
var (
	topicPrefixSpelling = spelling{regexp.MustCompile(`^[A-Za-z0-9._-]{1,124}$`), "have 1 to 124 ASCII letters, digits and . _ -"}
	topicSuffix         = regexp.MustCompile(`^[A-Za-z0-9._-]{0,124}$`)
)

// IsExternal reports whether Debezium carries d's events, and no relay.
func (d *Destination) IsExternal() bool { return d.Transport == External }

// External lists the destinations that Debezium serves.
func (f *File) External() []*Destination {
	return slices.DeleteFunc(slices.Clone(f.Destinations), func(d *Destination) bool { return !d.IsExternal() })
}

// Relayed lists the destinations that relays serve.
func (f *File) Relayed() []*Destination {
	return slices.DeleteFunc(slices.Clone(f.Destinations), (*Destination).IsExternal)
}

func (p *parser) checkExternal(f *File, destinations *yaml.Node) {
	for _, d := range f.External() {
		if f.Database.Engine != Postgres {
			p.errorf(destinations, "%s has transport external, which needs engine postgres; use transport kafka, which a relay serves", d.Name)
		}
		for _, e := range d.Events {
			if !topicSuffix.MatchString(e.Aggregate) {
				p.problems.Addf(e.Pos, "the aggregate %.80q is part of a topic of %s, so it must %s", e.Aggregate, d.Name, topicPrefixSpelling.rule)
			}
		}
	}
}
