package compat

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/outboxgen/outboxgen/internal/plaintext"
)

// A Report is the findings of one comparison.
type Report struct {
	Findings []Finding
	Strict   bool // Go-source breaks fail too
}

func (r Report) fails(f Finding) bool {
	return f.Waiver == nil && (f.Class == Wire || f.Class == Go && r.Strict)
}

// Failures counts the findings that must not be merged.
func (r Report) Failures() int {
	return len(r.where(r.fails))
}

func (r Report) where(keep func(Finding) bool) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !keep(f) })
}

func (r Report) open(class Class) []Finding {
	return r.where(func(f Finding) bool { return f.Class == class && f.Waiver == nil })
}

func (r Report) waived() []Finding { return r.where(func(f Finding) bool { return f.Waiver != nil }) }

// Text is the report for a terminal.
func (r Report) Text() string {
	var out strings.Builder
	for _, section := range []struct {
		title    string
		findings []Finding
	}{{"Wire breaks", r.open(Wire)}, {"Go-source breaks", r.open(Go)}, {"Waived", r.waived()}} {
		if len(section.findings) > 0 {
			fmt.Fprintf(&out, "%s:\n\n", section.title)
		}
		for _, f := range section.findings {
			fmt.Fprintf(&out, "%s: %s\n  %s\n\n", f.Pos, f.title(), strings.Join(r.details(f), "\n  "))
		}
	}
	return out.String()
}

// Changes is one line for each finding, for a consumer of the contract.
func (r Report) Changes() string {
	var out strings.Builder
	for _, class := range []Class{Wire, Go, Compatible} {
		label := map[Class]string{Wire: "WIRE BREAK", Go: "Go source", Compatible: "compatible"}[class]
		for _, f := range r.open(class) {
			line := fmt.Sprintf("%s: %s: %s -> %s", label, f.title(), f.Old, f.New)
			if len(f.Events) > 0 {
				line += " (in " + strings.Join(f.Events, ", ") + ")"
			}
			fmt.Fprintf(&out, "  %s\n", plaintext.Line(line))
		}
	}
	return out.String()
}

func (f Finding) title() string { return plaintext.Line(f.ID + " at " + f.At) }

var (
	partyText = map[Party]string{
		Consumers: "deployed consumers, on new events",
		Backlog:   "upgraded services, on the backlog",
		Callers:   "Go code, when it is regenerated",
	}
	plainYAML = regexp.MustCompile(`^\w[\w.-]*$`)
)

func (r Report) details(f Finding) []string {
	lines := []string{"old:    " + f.Old, "new:    " + f.New}
	if len(f.Events) > 0 {
		lines = append(lines, "events: "+strings.Join(f.Events, ", "))
	}
	var parties []string
	for _, party := range f.Breaks {
		parties = append(parties, partyText[party])
	}
	lines = append(lines, "breaks: "+strings.Join(parties, "; "))
	if f.Waiver != nil {
		lines = append(lines, "reason: "+f.Waiver.Reason)
	} else {
		lines = append(lines, "remedy: "+f.Remedy)
	}
	if r.fails(f) && f.Rule != lockIncomplete {
		at := either(plainYAML.MatchString(f.At), f.At, strconv.Quote(f.At))
		lines = append(lines, fmt.Sprintf(`waiver: {rule: %s, at: %s, reason: ""}`, f.ID, at))
	}
	for i, line := range lines {
		lines[i] = plaintext.Line(line)
	}
	return lines
}

// JSON is the report for programs.
func (r Report) JSON() string {
	type entry struct {
		Rule   string   `json:"rule"`
		At     string   `json:"at"`
		File   string   `json:"file"`
		Line   int      `json:"line"`
		Column int      `json:"column"`
		Old    string   `json:"old"`
		New    string   `json:"new"`
		Events []string `json:"events"`
		Breaks []Party  `json:"breaks"`
		Remedy string   `json:"remedy"`
		Reason string   `json:"reason,omitempty"`
	}
	entries := func(findings []Finding) []entry {
		list := make([]entry, len(findings))
		for i, f := range findings {
			list[i] = entry{f.ID, f.At, filepath.ToSlash(f.Pos.File), f.Pos.Line, f.Pos.Column, f.Old, f.New, append([]string{}, f.Events...), f.Breaks, f.Remedy, ""}
			if f.Waiver != nil {
				list[i].Reason = f.Waiver.Reason
			}
		}
		return list
	}
	data, _ := json.MarshalIndent(struct { // text and numbers always encode
		Passed bool    `json:"passed"`
		Wire   []entry `json:"wire"`
		Go     []entry `json:"go"`
		Waived []entry `json:"waived"`
	}{r.Failures() == 0, entries(r.open(Wire)), entries(r.open(Go)), entries(r.waived())}, "", "  ")
	return string(data) + "\n"
}

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub is the report as workflow commands, which GitHub shows on the diff. It
// knows files by their path from root, the top of the checkout.
func (r Report) GitHub(root string) string {
	var out strings.Builder
	for _, f := range slices.Concat(r.open(Wire), r.open(Go), r.waived()) {
		file := f.Pos.File
		if absolute, err := filepath.Abs(file); err == nil {
			if relative, err := filepath.Rel(root, absolute); err == nil {
				file = relative
			}
		}
		level := either(r.fails(f), "error", either(f.Waiver == nil, "warning", "notice"))
		fmt.Fprintf(&out, "::%s file=%s,line=%d,col=%d,title=%s::%s\n", level, githubProperty.Replace(filepath.ToSlash(file)),
			f.Pos.Line, f.Pos.Column, githubProperty.Replace(f.title()), githubMessage.Replace(strings.Join(r.details(f), "\n")))
	}
	return out.String()
}
