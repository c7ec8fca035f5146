package schema

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// Waiver is an entry of `waivers`: it lets one deliberate break through.
type Waiver struct {
	Pos    Pos
	Rule   string
	At     string // what the finding is about, such as order_created.note
	Reason string
}

func (p *parser) waivers(n *yaml.Node) []Waiver {
	if n == nil || isNull(n) || n.Kind == yaml.SequenceNode && len(n.Content) == 0 {
		return nil // the last waiver has been deleted
	}
	var waivers []Waiver
	for _, item := range p.list(n, "waivers") {
		o := p.options(item, "waiver", "rule", "at", "reason")
		required := func(option string) string {
			text, ok := p.text(o[option], option)
			if text = strings.TrimSpace(text); text == "" && (ok || o[option] == nil) {
				p.errorf(item, "this waiver lacks its %q; a waiver has rule, at and reason", option)
			}
			return text
		}
		waivers = append(waivers, Waiver{p.pos(item), required("rule"), required("at"), required("reason")})
	}
	return waivers
}
