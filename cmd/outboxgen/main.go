// Outboxgen writes a transactional outbox, as a Go package, from a YAML file.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/outboxgen/outboxgen/internal/contract"
	"github.com/outboxgen/outboxgen/internal/generate"
	"github.com/outboxgen/outboxgen/schema"
)

const (
	exitFindings = 1 // the YAML is invalid, or the output is not what it should be
	exitTrouble  = 2
)

// errFindings ends a command that has printed its findings.
var errFindings = errors.New("findings")

// An invocation is one run of a command.
type invocation struct {
	file            string
	args            []string // after the command
	against, format string
	strict          bool
	stdout, stderr  io.Writer
}

// readValid reads the YAML file with its pinned imports. It needs no Go module.
func (in invocation) readValid() (*contract.Version, error) {
	version, err := generate.Read(in.file, contract.Pinned)
	if err != nil {
		return nil, err
	}
	return version, version.Problems.Err()
}

type command struct {
	name, summary, details string
	arguments              string   // as its usage shows them; empty if it takes none
	flags                  []string // beside -f
	choices                []string // for its first argument, if they are fixed
	run                    func(invocation) error
}

// commands is in the order of the help.
var commands = []command{
	generateCommand, initCommand, checkCommand, breakingCommand, updateCommand,
	exportCommand, convertCommand, completionCommand, versionCommand,
}

func main() {
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) int {
	if len(args) > 0 && args[0] == completeWord {
		complete(stdout, os.Getenv("COMP_LINE"))
		return 0
	}
	err := dispatch(args, invocation{stdout: stdout, stderr: stderr})
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return exitFindings
	case errors.As(err, new(*schema.Problems)):
		fmt.Fprintln(stderr, err)
		return exitFindings
	}
	fmt.Fprintln(stderr, "outboxgen:", err)
	return exitTrouble
}

func dispatch(args []string, in invocation) error {
	flags := flag.NewFlagSet("outboxgen", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&in.file, "f", "outbox.yaml", "")
	flags.StringVar(&in.against, "against", "", "")
	flags.StringVar(&in.format, "format", "text", "")
	flags.BoolVar(&in.strict, "strict", false, "")
	version := flags.Bool("version", false, "")

	// Flags may stand on either side of the command.
	var words []string
	err := flags.Parse(args)
	for ; err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		words = append(words, flags.Arg(0))
	}
	help := errors.Is(err, flag.ErrHelp)
	if len(words) > 0 && words[0] == "help" {
		help, words = true, words[1:]
	}
	switch {
	case err != nil && !help:
		return fmt.Errorf("%w; see outboxgen help", err)
	case help && len(words) == 0:
		usage(in.stdout)
		return nil
	case *version:
		return runVersion(in)
	case len(words) == 0:
		words = []string{"generate"}
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == words[0] })
	switch {
	case i < 0:
		return fmt.Errorf("unknown command %q; see outboxgen help", words[0])
	case help:
		commands[i].help(in.stdout)
		return nil
	case len(words) > 1 && commands[i].arguments == "":
		return fmt.Errorf("unexpected argument %q; name the YAML file with -f", words[1])
	}
	flags.Visit(func(f *flag.Flag) {
		if flagHelp[f.Name] != "" && !slices.Contains(commands[i].flags, f.Name) {
			err = fmt.Errorf("%s does not take --%s; see outboxgen help %[1]s", words[0], f.Name)
		}
	})
	if err != nil {
		return err
	}
	in.args = words[1:]
	return commands[i].run(in)
}
