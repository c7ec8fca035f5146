package main

import (
	"fmt"
	"runtime/debug"
)

var versionCommand = command{
	name:    "version",
	summary: "print the version",
	details: "Prints the version of outboxgen.",
	run:     runVersion,
}

func runVersion(in invocation) error {
	version := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	_, err := fmt.Fprintln(in.stdout, "outboxgen", version)
	return err
}
