package schema

import (
	"go/token"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

var (
	// No dot, so that a reference can tell a name from its qualifier.
	nameSpelling = spelling{
		regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_-]{0,127}$`),
		"have 1 to 128 letters, digits, _ and -",
	}
	// These names are stored in tables, joined by commas.
	storedSpelling = spelling{
		regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,62}$`),
		"have 1 to 63 ASCII letters, digits, _ and -, and start with a letter",
	}
	// These names are JSON keys and values.
	wireSpelling = spelling{
		regexp.MustCompile(`^[^\p{Cc}]{1,255}$`),
		"have 1 to 255 characters, and no control characters",
	}
)

// IsWireName reports whether name can be a field's JSON key, an enum's value or a
// union's variant.
func IsWireName(name string) bool { return wireSpelling.pattern.MatchString(name) }

// declOptions adds the options that every declaration has.
func declOptions(own ...string) []string {
	return append(own, "description", "deprecated", "go_name")
}

// decl reads a declaration whose Go name must be exported.
func (p *parser) decl(key *yaml.Node, what string, s spelling, o options) Decl {
	return p.prefixedDecl("", key, what, s, o)
}

// prefixedDecl reads a declaration whose Go name will follow prefix.
func (p *parser) prefixedDecl(prefix string, key *yaml.Node, what string, s spelling, o options) Decl {
	d := Decl{Name: key.Value, Pos: p.pos(key), Deprecated: p.deprecation(o["deprecated"])}
	if n := o["description"]; n != nil && !isBlank(n) {
		text, _ := p.text(n, "description")
		d.Description = strings.TrimSpace(text)
	}
	if p.spelt(key, what, s) == "" {
		return d
	}
	usable := func(name string) bool {
		return name != "" && token.IsIdentifier(prefix+name) && token.IsExported(prefix+name)
	}
	derived := GoName(d.Name)
	switch given, ok := p.text(o["go_name"], "go_name"); {
	case ok && usable(given):
		d.GoName = given
	case ok:
		p.errorf(o["go_name"], "go_name %.80q must be a Go identifier that starts with a capital letter", given)
	case usable(derived):
		d.GoName = derived
	case prefix != "":
		p.errorf(key, "%s %q gives no Go name; write it as {value: %[2]q, go_name: SomeName}", what, d.Name)
	default:
		p.errorf(key, "%s %q gives no exported Go name; set one with go_name", what, d.Name)
	}
	return d
}

// deprecation reads a reason, or a flag.
func (p *parser) deprecation(n *yaml.Node) string {
	var flag bool
	switch {
	case n == nil || isBlank(n):
		return ""
	case n.Kind == yaml.ScalarNode && n.Decode(&flag) == nil: // yes and no too, as for any other flag
		if flag {
			return "do not use this in new code."
		}
		return ""
	}
	reason, _ := p.text(n, "deprecated")
	return strings.TrimSpace(reason)
}
