package main

import (
	"fmt"
	"io"
	"strings"
)

// flagHelp has the flags that only some commands take.
var flagHelp = map[string]string{
	"against": "--against REF|FILE  the version that is already merged: a git ref, or a YAML file",
	"format":  "--format FORMAT     text (the default), json or github",
	"strict":  "--strict            fail for Go-source breaks too",
}

func (c command) help(w io.Writer) {
	var own strings.Builder
	for _, name := range c.flags {
		fmt.Fprintf(&own, "  %s\n", flagHelp[name])
	}
	fmt.Fprintf(w, "Usage: outboxgen %s\n\n%s\n\n"+commonHelp, strings.TrimSpace(c.name+" [-f FILE] "+c.arguments), c.details, own.String())
}

const commonHelp = `Flags:
  -f FILE             the YAML file (default outbox.yaml)
%s
Exit status: 0 if all is well, 1 for findings or an invalid file, 2 for anything else.
`

func usage(w io.Writer) {
	var list strings.Builder
	for _, c := range commands {
		fmt.Fprintf(&list, "  %-10s %s\n", c.name, c.summary)
	}
	fmt.Fprintf(w, "outboxgen writes a transactional outbox, as a Go package, from a YAML file.\n\n"+
		"Usage: outboxgen [COMMAND] [-f FILE]\n\nCommands:\n%s\n"+commonHelp, list.String(), "")
}
