package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/outboxgen/outboxgen/internal/plaintext"
)

// maxProblems keeps the report on a file that is no outbox.yaml short and quick.
const maxProblems = 200

// Pos is a place in a file. Lines and columns start at 1.
type Pos struct {
	File         string
	Line, Column int
}

// String spells p as file:line:column, which editors can follow.
func (p Pos) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Compare orders places as a reader meets them.
func (p Pos) Compare(other Pos) int {
	return cmp.Or(cmp.Compare(p.File, other.File), cmp.Compare(p.Line, other.Line), cmp.Compare(p.Column, other.Column))
}

// Problem is one thing wrong with a file.
type Problem struct {
	Pos     Pos
	Message string
}

// String spells p as file:line:column: message.
func (p Problem) String() string { return p.Pos.String() + ": " + p.Message }

// Problems is everything wrong with a file.
type Problems []Problem

// Addf records a problem, unless there are 200 already. What a terminal would not
// show as text becomes a space.
func (ps *Problems) Addf(pos Pos, format string, args ...any) {
	if !ps.full() {
		*ps = append(*ps, Problem{pos, plaintext.Line(fmt.Sprintf(format, args...))})
	}
}

func (ps *Problems) full() bool { return len(*ps) >= maxProblems }

// Error lists the problems in the file's order, one on each line.
func (ps *Problems) Error() string {
	sorted := slices.Clone(*ps)
	slices.SortStableFunc(sorted, func(a, b Problem) int { return a.Pos.Compare(b.Pos) })
	var lines []string
	for _, p := range slices.Compact(sorted) { // an anchor's problem recurs with each alias
		lines = append(lines, p.String())
	}
	if ps.full() {
		lines = append(lines, fmt.Sprintf("stopped after %d problems", maxProblems))
	}
	return strings.Join(lines, "\n")
}

// Err returns ps as an error, or nil if there are no problems.
func (ps *Problems) Err() error {
	if len(*ps) == 0 {
		return nil
	}
	return ps
}
