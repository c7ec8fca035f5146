// Package plaintext keeps the words in users' files from steering a terminal or
// a CI log.
package plaintext

import (
	"strings"
	"unicode"
)

// Line returns text with a space for each line break, control character and
// invisible mark.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}
