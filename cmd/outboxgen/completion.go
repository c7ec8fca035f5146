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

// zsh runs bash's completions on top of its own system, which is off until compinit.
const zshCompletion = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }\n" +
	"autoload -Uz bashcompinit && bashcompinit\n" + bashCompletion

var completionScripts = map[string]string{
	"bash": bashCompletion,
	"zsh":  zshCompletion,
	"fish": "complete -c outboxgen -a '(COMP_LINE=(commandline -cp) outboxgen " + completeWord + ")'\n",
}

var completionCommand = command{
	name: "completion", summary: "print the script that completes commands in a shell", arguments: "bash|zsh|fish",
	details: "In ~/.bashrc:    eval \"$(outboxgen completion bash)\"\n" +
		"In ~/.zshrc:     eval \"$(outboxgen completion zsh)\"\n" +
		"In config.fish:  outboxgen completion fish | source",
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
	words, openFlag := withoutFlags(before)
	var chosen command
	names := []string{"help"}
	for _, c := range commands {
		names = append(names, c.name)
		if len(words) > 0 && words[0] == c.name {
			chosen = c
		}
	}
	switch {
	case openFlag == "--format":
		return reportFormats
	case openFlag != "":
		return nil
	case strings.HasPrefix(word, "-"):
		flags := []string{"-f"}
		for _, name := range chosen.flags {
			flags = append(flags, "--"+name)
		}
		return flags
	case len(words) == 0 || slices.Equal(words, []string{"help"}):
		return names
	case len(words) == 1:
		return chosen.choices
	}
	return nil
}

// withoutFlags returns the command and its arguments, and the last flag if its value is still to come.
func withoutFlags(args []string) (words []string, openFlag string) {
	for _, arg := range args {
		switch {
		case openFlag != "":
			openFlag = ""
		case arg == "-f" || arg == "--against" || arg == "--format":
			openFlag = arg
		case !strings.HasPrefix(arg, "-"):
			words = append(words, arg)
		}
	}
	return words, openFlag
}
