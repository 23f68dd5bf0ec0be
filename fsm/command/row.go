// Package command defines the rows of the command table, and the call that is all a handler gets of the machine.
// A package whose commands need more state keeps that itself, and binds its handlers to it.
package command

import (
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/reply"
)

// Flags describe a command to dispatch and to clients.
type Flags uint16

// The flags.
const (
	// Write commands may change data.
	Write Flags = 1 << iota
	// ReadOnly commands read data and change none.
	ReadOnly
	// Grows commands are refused at the memory limit.
	Grows
	// Lengthens marks the Grows commands that add to the list or stream at their first key, which the disk limit can refuse.
	Lengthens
	// Blocking commands may wait.
	Blocking
	// Fast commands take constant or logarithmic time.
	Fast
	// Admin commands concern the server, not data.
	Admin
	// Internal commands are sent by a node for itself; to clients they do not exist.
	Internal
	// NoScript commands are refused inside a script.
	NoScript
	// OnTrial commands are undone whole if they meet a limit, in the versions that undo.
	OnTrial
)

// Row describes a command in the table.
type Row struct {
	// Name is in lower case. A subcommand's is "parent|child".
	Name string
	// Arity counts the name too. A negative arity is a minimum.
	Arity int
	Flags Flags
	Keys  Keys
	Group string
	// Since is the first version that has the command, if that is not the oldest.
	Since entry.Version
	// Syntax gives the arguments as the manual shows them: lower case for a value, upper
	// case for a word to type, [optional], <one | of | these> and "x [x ...]" for repeats.
	Syntax      string
	Summary     string
	Subcommands []*Row

	// Run is the handler. It is nil for commands that a connection answers by itself.
	Run func(*Call)
	// RunInScript stands in for the connection, if such a command means something in a script.
	RunInScript func(*Call)
	// ArgumentCost is the most that a Grows command stores for each argument, beside its bytes, if that is much.
	ArgumentCost int64
	// PutBack, for a pop, returns the commands that put back what it took, given the strings in its reply.
	PutBack func(args, replied [][]byte) [][][]byte
	// Taken picks the strings for PutBack out of a rendered reply, if it cannot do with all of them.
	Taken func(rendered []byte) [][]byte
	// Waits reports whether arguments ask a command that is both ReadOnly and Blocking to wait.
	Waits func(args [][]byte) bool
	// WaitsAfresh reports whether a Blocking command that is sent again does more than go on waiting as before.
	WaitsAfresh func(args [][]byte) bool
	// TimeoutReply writes the reply to a wait that ended unserved, if that is not a null array.
	TimeoutReply func(*reply.Writer)
}

// Replicated reports whether the state machine runs the command.
func (r *Row) Replicated() bool { return r.Run != nil }

// Is reports whether the command has any of flags.
func (r *Row) Is(flags Flags) bool { return r.Flags&flags != 0 }

// OnlyReads reports whether a command can be answered without the log.
func (r *Row) OnlyReads(args [][]byte) bool {
	return r.Is(ReadOnly) && (r.Waits == nil || !r.Waits(args))
}

// Accepts reports whether the command takes count arguments, its name included.
func (r *Row) Accepts(count int) bool {
	return count == r.Arity || r.Arity < 0 && count >= -r.Arity
}

// ArityError is the reply to a wrong number of arguments.
func (r *Row) ArityError() string {
	return "ERR wrong number of arguments for '" + r.Name + "' command"
}

// TimedOut writes the reply to a wait that ended unserved.
func (r *Row) TimedOut(out *reply.Writer) {
	if r.TimeoutReply != nil {
		r.TimeoutReply(out)
	} else {
		out.NullArray()
	}
}

// Growth estimates what a command stores, to within the cost of one key.
func (r *Row) Growth(args [][]byte) int64 {
	const elementCost = 8
	extra := max(len(args)-3, 0)
	if r.Keys.Last < 0 {
		return ArgumentBytes(args[1:]) + int64(extra/r.Keys.Step)*keyspace.ItemCost
	}
	return ArgumentBytes(args[1:]) + int64(extra)*elementCost
}

// HelpRow is the HELP subcommand of a parent.
func HelpRow(parent, group string) *Row {
	return &Row{Name: parent + "|help", Arity: 2, Group: group, Summary: "Lists the subcommands."}
}
