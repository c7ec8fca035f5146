package schema

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// The readers in this file take nil for an option that is not given, and return
// the zero value for it and for one that they have reported.

func (p *parser) pos(n *yaml.Node) Pos { return Pos{p.path, n.Line, n.Column} }

func (p *parser) start() Pos { return Pos{p.path, 1, 1} }

func (p *parser) errorf(n *yaml.Node, format string, args ...any) {
	p.problems.Addf(p.pos(n), format, args...)
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// isBlank reports whether nothing follows the colon.
func isBlank(n *yaml.Node) bool { return isNull(n) && n.Value == "" }

type entry struct{ key, value *yaml.Node }

// optionValue reads null and ~ as a blank, so that no schema or pattern is taken
// to be the word "null". An enum's values keep their spelling.
func (e entry) optionValue() *yaml.Node {
	if !isNull(e.value) || e.key.Value == "value" {
		return e.value
	}
	blank := *e.value
	blank.Value = ""
	return &blank
}

// entries lists a mapping in order. Merged keys stand where their << stands, and
// give way to the mapping's own keys and to earlier merges.
func (p *parser) entries(n *yaml.Node, what string) []entry {
	if n == nil || isNull(n) {
		return nil
	}
	if n.Kind != yaml.MappingNode {
		p.errorf(n, "%s must be a mapping of name: value", what)
		return nil
	}
	first := make(map[string]*yaml.Node, len(n.Content)/2)
	var own []entry
	for pair := range slices.Chunk(n.Content, 2) {
		key := resolve(pair[0])
		switch earlier := first[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			p.errorf(key, "a key of %s must be text; put it in quotes", what)
		case earlier != nil:
			p.errorf(pair[0], "%.80q is repeated; it is first given at %s", key.Value, p.pos(earlier))
		default:
			first[key.Value] = pair[0]
			own = append(own, entry{key, resolve(pair[1])})
		}
	}
	var all []entry
	for _, e := range own {
		if e.key.Tag != "!!merge" {
			all = append(all, e)
			continue
		}
		sources := []*yaml.Node{e.value}
		if e.value.Kind == yaml.SequenceNode {
			sources = e.value.Content
		}
		for _, source := range sources {
			for _, merged := range p.entries(resolve(source), "what << merges") {
				if first[merged.key.Value] == nil {
					first[merged.key.Value] = merged.key
					all = append(all, merged)
				}
			}
		}
	}
	return all
}

// fewEntries is for mappings whose size multiplies other work.
func (p *parser) fewEntries(n *yaml.Node, what string, limit int) []entry {
	entries := p.entries(n, what)
	if len(entries) > limit {
		p.errorf(n, "%d %s, past the limit of %d", len(entries), what, limit)
		return entries[:limit]
	}
	return entries
}

// options are the values of a mapping with fixed keys.
type options map[string]*yaml.Node

const (
	declareAType = "declare a type with it under types, and give its name here"
	atRunTime    = "addresses and secrets are given to the sink at run time"
)

// misplacedOptions are those that people expect, and that are said in another way.
var misplacedOptions = map[string]string{
	"field required": "a field is required unless it has optional: true",
	"field items":    "write the type as list<T>",
	"field enum":     declareAType, "field fields": declareAType, "field union": declareAType,
	"destination url": atRunTime, "destination secret": atRunTime, "destination brokers": atRunTime,
}

func (p *parser) options(n *yaml.Node, what string, known ...string) options {
	return p.pick(p.entries(n, what), what, known)
}

func (p *parser) pick(entries []entry, what string, known []string) options {
	given := make(options, len(entries))
	for _, e := range entries {
		if slices.Contains(known, e.key.Value) {
			given[e.key.Value] = e.optionValue()
		} else if remedy := misplacedOptions[what+" "+e.key.Value]; remedy != "" {
			p.errorf(e.key, "a %s has no %s; %s", what, e.key.Value, remedy)
		} else {
			p.unknown(p.pos(e.key), what+" option", e.key.Value, known)
		}
	}
	return given
}

// shorthand reads options of which the first may be given alone, as bare text.
func (p *parser) shorthand(n *yaml.Node, what string, known ...string) options {
	if n.Kind == yaml.ScalarNode && !isBlank(n) {
		return options{known[0]: n}
	}
	return p.options(n, what, known...)
}

func (p *parser) list(n *yaml.Node, what string) []*yaml.Node {
	if n == nil {
		return nil
	}
	if n.Kind != yaml.SequenceNode || len(n.Content) == 0 {
		p.errorf(n, "%s must be a list of at least one item, such as [a, b]", what)
		return nil
	}
	items := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		items[i] = resolve(item)
	}
	return items
}

// text returns a scalar as it is spelt, whatever type YAML would give it.
func (p *parser) text(n *yaml.Node, what string) (string, bool) {
	switch {
	case n == nil:
	case isBlank(n):
		p.errorf(n, "%s has no value", what)
	case n.Kind != yaml.ScalarNode:
		p.errorf(n, "%s must be text; put it in quotes if it starts with [ or {", what)
	default:
		return n.Value, true
	}
	return "", false
}

// A spelling is a rule for text, with the words that explain it.
type spelling struct {
	pattern *regexp.Regexp
	rule    string
}

func (p *parser) spelt(n *yaml.Node, what string, s spelling) string {
	text, ok := p.text(n, what)
	if ok && !s.pattern.MatchString(text) {
		p.errorf(n, "%s %.80q must %s", what, text, s.rule)
		return ""
	}
	return text
}

func (p *parser) oneOf(n *yaml.Node, what string, known ...string) string {
	text, ok := p.text(n, what)
	if ok && !slices.Contains(known, text) {
		p.unknown(p.pos(n), what, text, known)
		return ""
	}
	return text
}

func (p *parser) boolean(n *yaml.Node, what string) (value bool) {
	if n != nil && (isNull(n) || n.Decode(&value) != nil) {
		p.errorf(n, "%s must be true or false", what)
	}
	return value
}

// A leading zero is refused, since YAML readers disagree on whether it means octal.
var numberSpelling = spelling{
	regexp.MustCompile(`^[-+]?(0|[1-9][0-9_]{0,999})(\.[0-9]{1,999})?$`),
	"be a plain number such as 10 or -0.5, with no exponent or leading zero",
}

func (p *parser) number(n *yaml.Node, what string) string {
	return strings.ReplaceAll(strings.TrimPrefix(p.spelt(n, what, numberSpelling), "+"), "_", "")
}

func (p *parser) integer(n *yaml.Node, what string, least, most int) *int {
	text := p.number(n, what)
	if text == "" {
		return nil
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < least || value > most {
		p.errorf(n, "%s must be a whole number from %d to %d", what, least, most)
		return nil
	}
	return &value
}
