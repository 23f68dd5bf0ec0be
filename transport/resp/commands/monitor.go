package commands

import (
	"slices"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
)

// ErrMonitoring is for a command on data from a connection that has sent MONITOR.
const ErrMonitoring = "ERR Replica can't interact with the keyspace"

// UsesData reports whether the command reads, writes or publishes.
func (c *Command) UsesData() bool { return c.Is(command.Write|command.ReadOnly) || c.Has(publishes) }

func startMonitor(c *Call, _ [][]byte) {
	switch {
	case c.Transaction.Running():
		c.Out.Error("ERR MONITOR isn't allowed for DENY BLOCKING client")
	case !c.Profile.Monitoring: // Redis does not answer a second one.
		c.Profile.Monitoring = true
		c.Monitor.Start()
		c.Out.OK()
	}
}

// Show tells the node's watchers of a command that was sent in a database.
func (c *Call) Show(sent *Command, db int, args [][]byte) {
	if !sent.Is(command.Admin) {
		c.Node.Monitors.Show(c.Socket.RemoteAddr().String(), entry.Command{DB: sent.Database(args, db), Args: sent.withoutSecrets(args)})
	}
}

// withoutSecrets returns the arguments that other clients may see.
func (c *Command) withoutSecrets(args [][]byte) [][]byte {
	if c.redact == nil {
		return args
	}
	args = slices.Clone(args)
	c.redact(args)
	return args
}

func redactAll(args [][]byte) {
	redacted := []byte("(redacted)")
	for i := range args {
		args[i] = redacted
	}
}

func redactAuth(args [][]byte) { redactAll(args[1:]) }

// redactHello keeps only what it knows to be harmless, since a password may be in the wrong place.
func redactHello(args [][]byte) {
	if args = args[1:]; len(args) > 0 && (string(args[0]) == "2" || string(args[0]) == "3") {
		args = args[1:]
	}
	for len(args) > 0 {
		switch option := keyword(args[0]); {
		case option == "auth" && len(args) >= 3:
			redactAll(args[1:3])
			args = args[3:]
		case option == "setname" && len(args) >= 2:
			args = args[2:]
		default:
			redactAll(args)
			return
		}
	}
}

// redactSettings hides all from the first setting that takes no number here, such as requirepass.
func redactSettings(args [][]byte) {
	for args = args[2:]; len(args) >= 2 && takesNumber(keyword(args[0])); {
		args = args[2:]
	}
	redactAll(args[min(len(args), 1):])
}
