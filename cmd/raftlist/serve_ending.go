package main

import (
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"raftlist/cmd/internal/commandline"
	"raftlist/node/consensus"
	"raftlist/node/refusal"
	"raftlist/node/store"
)

// makeEndingsPlain keeps a node from ending in a way that a supervisor takes for intended.
func makeEndingsPlain() {
	// systemd counts death by these as a clean stop. Redis ignores them too.
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	if os.Getenv("GOTRACEBACK") == "crash" {
		return
	}
	// Go ends a panic with status 2, which is that of a usage error. This makes it SIGABRT,
	// without the core file, which would hold the secrets and delay the restart.
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
	debug.SetTraceback("crash")
}

// withRefusalStatus gives status to the failures that another start would only repeat.
func withRefusalStatus(err error, status int) error {
	if refusal.Is(err) || errors.Is(err, consensus.ErrRemoved) || errors.As(err, new(*store.DamageError)) {
		return commandline.Failure{Err: err, Status: status}
	}
	return err
}
