package schema

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// unknown reports a name that is none of the known ones, with the likely remedy.
func (p *parser) unknown(pos Pos, what, name string, known []string) {
	if !p.problems.full() {
		p.problems.Addf(pos, "unknown %s %.80q; %s", what, name, suggest(name, known))
	}
}

func suggest(name string, known []string) string {
	const longestName, longestList = 128, 16
	nearest, least := "", utf8.RuneCountInString(name)/3+2
	for _, candidate := range known {
		if len(name) > longestName || len(candidate) > longestName {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); d < least {
			nearest, least = candidate, d
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(known) == 0:
		return "none is declared"
	case len(known) > longestList:
		return fmt.Sprintf("expected one of %.80q and %d more", known[:longestList], len(known)-longestList)
	}
	return fmt.Sprintf("expected one of %.80q", known)
}
