package main

import (
	"errors"
	"fmt"

	"github.com/outboxgen/outboxgen/internal/starter"
)

var initCommand = command{
	name:    "init",
	summary: "write a starter YAML file and its go:generate line",
	details: "Writes a commented YAML file and, beside it, its schema for editors, a Go file with\n" +
		"the go:generate line and, in a module, cmd/outboxctl. It overwrites nothing.\n" +
		"DATABASE is postgres (on pgx, the default), database/sql (on PostgreSQL), mysql or sqlite.",
	arguments: "[DATABASE]",
	choices:   starter.Databases(),
	run:       runInit,
}

func runInit(in invocation) error {
	database := starter.DefaultDatabase
	if len(in.args) > 1 {
		return errors.New("init takes one database")
	} else if len(in.args) == 1 {
		database = in.args[0]
	}
	started, err := starter.Write(in.file, database)
	for _, name := range started.Written {
		fmt.Fprintln(in.stdout, "Wrote", name)
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(in.stdout, "\nNext:")
	for i, step := range started.Next {
		fmt.Fprintf(in.stdout, "  %d. %s\n", i+1, step)
	}
	return nil
}
