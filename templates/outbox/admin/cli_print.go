package admin

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/outboxgen/outboxgen/templates/outbox"
)

const progressInterval = time.Second

// sayf prints one line.
func (s *session) sayf(format string, args ...any) {
	fmt.Fprintln(s.stdout, visible(fmt.Sprintf(format, args...)))
}

// show prints result as JSON if that was asked for, and otherwise calls describe.
func show[T any](s *session, result T, describe func()) {
	if !s.json {
		describe()
		return
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		s.stdout.err = err
	}
	s.sayf("%s", strings.TrimSpace(text.String()))
}

func printTable(w io.Writer, rows [][]string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = visible(cell)
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // a Builder never fails
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

func (s *session) progress(p outbox.Progress) {
	if time.Now().Before(s.quietUntil) {
		return
	}
	s.quietUntil = time.Now().Add(progressInterval)
	if p.Total > 0 {
		fmt.Fprintf(s.stderr, "%s: %s of %s (%d%%)\n", p.Step, number(p.Done), number(p.Total), int(100*float64(p.Done)/float64(p.Total)))
	} else {
		fmt.Fprintf(s.stderr, "%s: %s\n", p.Step, number(p.Done))
	}
}

func span(d time.Duration) string { return d.Round(time.Second).String() }
