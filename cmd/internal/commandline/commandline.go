// Package commandline gives all of the project's programs the same flags from
// the environment, exit codes and response to signals.
package commandline

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// Failure is an error that ends the program with a status of its own.
type Failure struct {
	Err    error
	Status int
}

func (f Failure) Error() string { return f.Err.Error() }

// Main parses the arguments into grammar, calls the chosen Run method and
// exits: with 2 for a usage error and 1 for a failure. The context given to Run
// ends on SIGINT or SIGTERM; a second signal ends the program at once.
func Main[Grammar any](name, description string, grammar *Grammar) {
	parser := kong.Must(grammar, kong.Name(name), kong.Description(description),
		kong.DefaultEnvars("RAFTLIST"), kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	command, err := parser.Parse(os.Args[1:])
	if err != nil {
		parser.Errorf("%s (see %s --help)", err, name)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(); err != nil {
		parser.Errorf("%s", err)
		if failure, ok := errors.AsType[Failure](err); ok {
			os.Exit(failure.Status)
		}
		os.Exit(1)
	}
}
