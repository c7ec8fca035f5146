package main

import (
	"fmt"

	"github.com/outboxgen/outboxgen/internal/generate"
)

var checkCommand = command{
	name:    "check",
	summary: "fail if the YAML is invalid or the output is out of date",
	details: "Lists each file that generate would write or remove, and changes nothing. Run it in CI.",
	flags:   []string{"against"},
	run:     runCheck,
}

func runCheck(in invocation) error {
	project, err := generate.Load(in.file)
	if err != nil {
		return err
	}
	_, plan, err := in.plan(project)
	if err != nil {
		return err
	}
	for _, change := range plan.Changes {
		fmt.Fprintf(in.stderr, "%s: %s\n", change.Path, change.State)
	}
	if len(plan.Changes) > 0 {
		fmt.Fprintf(in.stderr, "outboxgen: the output does not match %s; run `go generate` in its directory\n", in.file)
	}
	if len(plan.Changes)+len(plan.Conflicts) > 0 {
		return errFindings
	}
	return nil
}
