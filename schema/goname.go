package schema

import (
	"go/token"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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

// The go command treats packages and directories of these names in its own ways.
var specialPackages = []string{"_", "main", "init", "internal", "vendor", "testdata", "documentation"}

// IsPackageName reports whether a directory called name can hold a package of
// that name which others import, as an output and an import must.
func IsPackageName(name string) bool {
	return token.IsIdentifier(name) && !slices.Contains(specialPackages, name)
}
