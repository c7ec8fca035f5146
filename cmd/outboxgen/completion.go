package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// completeWord is the hidden command that the shells call, with the line so far in COMP_LINE.
const completeWord = "__complete"

const bashCompletion = "complete -o default -C 'outboxgen " + completeWord + "' outboxgen\n"

var completionScripts = map[string]string{
	"bash": bashCompletion,
	"zsh":  "autoload -Uz bashcompinit && bashcompinit\n" + bashCompletion,
	"fish": "complete -c outboxgen -a '(COMP_LINE=(commandline -cp) outboxgen " + completeWord + ")'\n",
}

var completionCommand = command{
	name: "completion", summary: "print the script that completes commands in a shell", arguments: "bash|zsh|fish",
	details: "In ~/.bashrc or ~/.zshrc:  eval \"$(outboxgen completion bash)\", or zsh\n" +
		"In fish's config.fish:     outboxgen completion fish | source",
	choices: slices.Sorted(maps.Keys(completionScripts)),
	run:     runCompletion,
}

func runCompletion(in invocation) error {
	script := completionScripts[strings.Join(in.args, " ")]
	if script == "" {
		return errors.New("completion takes one of bash, zsh and fish")
	}
	_, err := io.WriteString(in.stdout, script)
	return err
}

// complete prints what could end the line's last word. If it prints nothing, the shell offers files.
func complete(w io.Writer, line string) {
	words := strings.Fields(line + "|") // so that a trailing space begins a word
	if len(words) < 2 {
		return
	}
	word := strings.TrimSuffix(words[len(words)-1], "|")
	for _, candidate := range candidates(words[1:len(words)-1], word) {
		if strings.HasPrefix(candidate, word) {
			fmt.Fprintln(w, candidate)
		}
	}
}

func candidates(before []string, word string) []string {
	var chosen command
	names := []string{"help"}
	for _, c := range commands {
		names = append(names, c.name)
		if slices.Contains(before, c.name) {
			chosen = c
		}
	}
	previous := ""
	if len(before) > 0 {
		previous = before[len(before)-1]
	}
	switch {
	case strings.HasPrefix(word, "-"):
		flags := []string{"-f"}
		for _, name := range chosen.flags {
			flags = append(flags, "--"+name)
		}
		return flags
	case previous == "--format":
		return reportFormats
	case previous == "-f" || previous == "--against":
		return nil
	case chosen.name == "":
		return names
	case previous == chosen.name:
		return chosen.choices
	}
	return nil
}
