// Package wait keeps blocked commands in a line for each key, and decides whose turn it is.
package wait

import (
	"bytes"
	"cmp"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
)

// Waiters have a budget of their own, so consumers can block when the data is at its limit.
// These limits change results, so changing one means a new version.
const (
	maxKeys  = 4096
	maxBytes = 256 << 20
)

// Member is the node of a waiter.
type Member interface {
	// IsAbsent says that the node's waiters keep their places but hold up nobody.
	IsAbsent() bool
	// CanBeServed says that the entry under way may answer the node's waiters.
	CanBeServed() bool
}

// Awaitable is a value that commands can wait on.
type Awaitable interface {
	// Available is how many elements it has for waiters. One that needs no more than that is ready.
	Available() int
}

// Waiter is a parked command.
type Waiter struct {
	// Ticket rises with each waiter in the cluster, from 1.
	Ticket  uint64
	Client  command.Client
	RESP3   bool
	Command entry.Command
	// CancelledIn is a batch that must end the wait rather than serve it. A batch applies once, so this is no part of the state.
	CancelledIn entry.BatchID

	member Member
	need   int
	// places has one for each key that the waiter names.
	places []place
}

func waiterBytes(args [][]byte, keys int) int64 {
	return 2*command.ArgumentBytes(args) + int64(keys)*command.PlaceCost
}

func byTicket(a, b *Waiter) int { return cmp.Compare(a.Ticket, b.Ticket) }

// Refusal implements command.Lines.
func (all *Lines) Refusal(c *command.Call, keys int) string {
	switch {
	case keys > maxKeys:
		return "ERR a command can wait on at most 4096 keys"
	case c.Ticket == 0 && all.bytes+waiterBytes(c.Args, keys) > maxBytes:
		return "ERR blocked commands already hold 256 MiB; this one did not wait"
	}
	return ""
}

// Park puts an op in line. It touches the waiter's lines too: if it yielded on one key, a later
// one may have elements, and that line must stall or nothing would ever come back to it.
func (all *Lines) Park(member Member, who command.Client, op entry.Op, wants *command.Wants) {
	w := &Waiter{member: member, Client: who, RESP3: op.RESP3, need: wants.Need, Command: entry.Command{DB: op.Commands[0].DB}}
	args := op.Commands[0].Args
	if wants.Args != nil {
		args = wants.Args
	}
	for _, arg := range args {
		w.Command.Args = append(w.Command.Args, bytes.Clone(arg))
	}
	group := string(wants.Group)
	w.places = make([]place, len(wants.Names))
	for i, name := range wants.Names {
		w.places[i] = place{Waiter: w, key: lineKey{keyspace.Key{DB: w.Command.DB, Name: string(name)}, wants.Kind, wants.Manner, group}}
		if wants.Manner == command.Following {
			w.places[i].after = wants.After[i]
		}
	}
	if all.join(w); wants.Manner != command.Following { // A follower never yields, and a walk would pass all the others.
		all.touchLinesOf(w)
	}
}
