package gocode

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/outboxgen/outboxgen/schema"
)

// comment prints paragraphs as line comments, whatever they contain.
func comment(g *jen.Group, paragraphs ...string) {
	started := false
	for _, paragraph := range paragraphs {
		if paragraph == "" {
			continue
		}
		if started {
			g.Comment("//")
		}
		started = true
		for line := range strings.Lines(paragraph) {
			g.Comment(strings.TrimRight("// "+inert(line), " "))
		}
	}
}

// inert keeps a line from meaning anything to Go's tools or a terminal.
func inert(line string) string {
	line = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\uFEFF' {
			return ' '
		}
		return r
	}, line)
	if bare := strings.TrimSpace(line); strings.HasPrefix(bare, "+build") || strings.HasPrefix(bare, "go:") {
		return strconv.Quote(bare)
	}
	return line
}

// doc prints a declaration's comment: our summary, then the user's own words.
func doc(g *jen.Group, d schema.Decl, summary string) {
	deprecated := ""
	if d.Deprecated != "" {
		deprecated = "Deprecated: " + d.Deprecated
	}
	comment(g, summary, d.Description, deprecated)
}

// section starts a top-level declaration, with its comment.
func section(f *jen.File, d schema.Decl, format string, args ...any) {
	f.Line()
	doc(f.Group, d, wrap(fmt.Sprintf(format, args...)))
}

// sectionf starts a top-level declaration that has none of the user's words.
func sectionf(f *jen.File, format string, args ...any) { section(f, schema.Decl{}, format, args...) }

func wrap(text string) string {
	const width = 78
	var out strings.Builder
	column := 0
	for word := range strings.FieldsSeq(text) {
		if column > 0 && column+1+len(word) > width {
			out.WriteByte('\n')
			column = 0
		} else if column > 0 {
			out.WriteByte(' ')
			column++
		}
		out.WriteString(word)
		column += len(word)
	}
	return out.String()
}

// inWords lists at least one name as a sentence does: a, b and c.
func inWords(names []string) string {
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
