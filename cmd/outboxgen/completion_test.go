package main

import (
	"strings"
	"testing"
)

func TestCompletionOffersWhatFitsTheLine(t *testing.T) {
	for line, want := range map[string]string{
		"outboxgen c":                   "check convert completion",
		"outboxgen -f a.yaml br":        "breaking",
		"outboxgen help in":             "init",
		"outboxgen breaking --":         "--against --format --strict",
		"outboxgen breaking --format g": "github",
		"outboxgen export a":            "asyncapi",
		"outboxgen export -f a.yaml a":  "asyncapi",
		"outboxgen export asyncapi a":   "",
		"outboxgen -f check ex":         "export",
		"outboxgen update export ":      "",
		"outboxgen completion ":         "bash fish zsh",
		"outboxgen check -f ":           "",
		"outboxgen convert ":            "",
		"":                              "",
	} {
		t.Setenv("COMP_LINE", line)
		if got := strings.Join(strings.Fields(outboxgen(t, completeWord, 0)), " "); got != want {
			t.Errorf("%q offers %q, want %q", line, got, want)
		}
	}
	outboxgen(t, "completion bash", 0, completeWord)
	outboxgen(t, "completion zsh", 0, " compinit", completeWord)
	outboxgen(t, "completion tcsh", exitTrouble, "one of bash")
}
