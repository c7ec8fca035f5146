package schema

import (
	"go/token"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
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

// The set is fixed: adding to it would rename users' identifiers.
var initialisms = func() map[string]bool {
	set := make(map[string]bool)
	for word := range strings.FieldsSeq(`ACL AMQP API ASCII CPU CSS DB DNS EOF GID GUID HTML HTTP HTTPS ID IP JSON QPS RAM RPC
		RTP SIP SLA SMTP SQL SSH TCP TLS TS TTL UDP UI UID URI URL UTF8 UUID VM XML XMPP XSRF XSS`) {
		set[word] = true
	}
	return set
}()

// The go command treats packages and directories of these names in its own ways.
var specialPackages = []string{"_", "main", "init", "internal", "vendor", "testdata", "documentation"}

// IsPackageName reports whether a directory called name can hold a package of
// that name which others import, as an output and an import must.
func IsPackageName(name string) bool {
	return token.IsIdentifier(name) && !slices.Contains(specialPackages, name)
}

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

// GoName turns order_id, orderId and ORDER_ID into OrderID. The result depends
// on name alone, and need not be a valid identifier.
func GoName(name string) string {
	const longestCode = 3 // USD is a code; PENDING is a word in capitals
	words := splitWords(name)
	shouted := name == strings.ToUpper(name) && (len(words) > 1 || utf8.RuneCountInString(name) > longestCode)
	var out strings.Builder
	for _, word := range words {
		upper := strings.ToUpper(word)
		first, size := utf8.DecodeRuneInString(word)
		if last, _ := utf8.DecodeLastRuneInString(out.String()); unicode.IsDigit(last) && unicode.IsDigit(first) {
			out.WriteByte('_') // 1.10 is not 11.0
		}
		switch stem := strings.TrimSuffix(upper, "S"); {
		case initialisms[upper]:
			out.WriteString(upper)
		case stem == "ID" || stem == "URL" || stem == "UUID":
			out.WriteString(stem + "s")
		case shouted:
			out.WriteString(string(first) + strings.ToLower(word[size:]))
		default:
			out.WriteString(string(unicode.ToUpper(first)) + word[size:])
		}
	}
	return out.String()
}

// splitWords cuts at punctuation, and where a capital follows a small letter.
func splitWords(name string) []string {
	var words []string
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start, previous := 0, ' '
		for i, r := range part {
			if unicode.IsUpper(r) && unicode.IsLower(previous) {
				words, start = append(words, part[start:i]), i
			}
			previous = r
		}
		words = append(words, part[start:])
	}
	return words
}
