package resp

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/transport/resp/frame"
)

// lengthBytes is the most that encoding adds to an argument, or to a command.
const lengthBytes = 4

type watchState uint8

const (
	notWatching watchState = iota
	watching
	// watchFailed is a watch that may lack some of its keys.
	watchFailed
)

// transaction is what a connection has queued since MULTI.
type transaction struct {
	open, aborted bool
	// committed is set while the connection's own commands run, after the others have.
	committed bool
	// db is the database of the next command queued.
	db               int
	bytes, arguments int
	replicated       []entry.Command
	queued           []queuedCommand
	hasOwn           bool
	// Copies of arguments are cut from these.
	text []byte
	args [][]byte
}

type queuedCommand struct {
	*binding
	args [][]byte
}

// abort makes EXEC fail, and so needs nothing queued any longer.
func (t *transaction) abort() { *t = transaction{open: t.open, aborted: t.open} }

func (t *transaction) footprint() int {
	if t.aborted {
		return 0
	}
	return t.bytes + t.arguments*int(unsafe.Sizeof([]byte{})) + len(t.queued)*int(unsafe.Sizeof(queuedCommand{})+unsafe.Sizeof(entry.Command{}))
}

func (t *transaction) copyOf(args [][]byte) [][]byte {
	t.args = withRoom(t.args, len(args))
	first := len(t.args)
	for _, arg := range args {
		t.text = append(withRoom(t.text, len(arg)), arg...)
		t.args = append(t.args, t.text[len(t.text)-len(arg):])
	}
	return t.args[first:]
}

// withRoom returns chunk if n more items fit in it, or else a new one.
func withRoom[T any](chunk []T, n int) []T {
	if cap(chunk)-len(chunk) >= n {
		return chunk
	}
	return make([]T, 0, max(n, min(4*cap(chunk), 16<<10), 16))
}

func (c *connection) multi([][]byte) {
	if c.transaction.open {
		c.out.Error("ERR MULTI calls can not be nested")
		return
	}
	c.transaction = transaction{open: true, db: c.db}
	c.out.OK()
}

func (c *connection) enqueue(command *binding, args [][]byte) {
	t := &c.transaction
	t.arguments, t.bytes = t.arguments+len(args), t.bytes+lengthBytes*(len(args)+1)
	for _, arg := range args {
		t.bytes += len(arg)
	}
	switch {
	case t.aborted:
	case t.bytes > c.limits.CommandBytes || t.arguments > c.limits.Arguments:
		c.reject(fmt.Sprintf("ERR a transaction can be at most %s and have at most %d arguments; split it into several",
			frame.Size(c.limits.CommandBytes), c.limits.Arguments))
		return
	default:
		t.add(command, t.copyOf(args))
	}
	c.out.Status("QUEUED")
}

func (t *transaction) add(command *binding, args [][]byte) {
	t.queued = append(t.queued, queuedCommand{command, args})
	if command.Replicated() {
		t.replicated = append(t.replicated, entry.Command{DB: t.db, Args: args})
		return
	}
	t.hasOwn = true
	if command.Name == "select" {
		if db, problem := parseDatabase(args[1]); problem == "" {
			t.db = db
		}
	}
}

func (c *connection) discard([][]byte) {
	if !c.transaction.open {
		c.out.Error("ERR DISCARD without MULTI")
		return
	}
	c.dropTransaction()
	c.out.OK()
}

// dropTransaction ends a transaction that will not run, and the watch with it.
func (c *connection) dropTransaction() {
	c.transaction = transaction{}
	if c.watch != notWatching {
		c.addPrivate("unwatch")
		c.watch = notWatching
	}
}

func (c *connection) exec(command *binding) {
	t := c.transaction
	switch {
	case !t.open:
		command.stats.record(0, []byte("-"))
		c.out.Error("ERR EXEC without MULTI")
	case t.aborted:
		command.stats.record(0, []byte("-"))
		c.dropTransaction()
		c.out.Error("EXECABORT Transaction discarded because of previous errors.")
	case c.watch == watchFailed:
		command.stats.record(0, nil)
		c.dropTransaction()
		c.out.NullArray()
	default:
		if t.hasOwn && c.subscriber != nil {
			c.settle()
			c.holdMessages()
		}
		c.add(entry.Op{Transaction: true, Commands: t.replicated}, slot{command: command, private: t.hasOwn})
		c.transaction, c.watch = transaction{}, notWatching
		for _, queued := range t.queued {
			if queued.Replicated() {
				queued.stats.record(0, nil)
			}
		}
		if t.hasOwn {
			c.splice(t, c.awaitPrivate())
		}
	}
}

// splice runs a transaction's connection commands if the rest of it ran, and merges the replies.
func (c *connection) splice(t transaction, rendered []byte) {
	var header reply.Writer
	header.Array(len(t.replicated))
	size := len(header.Bytes())
	if len(rendered) < size || string(rendered[:size]) != string(header.Bytes()) {
		c.out.Raw(rendered)
		return
	}
	if slices.ContainsFunc(t.queued, func(q queuedCommand) bool { return strings.HasSuffix(q.Name, "unsubscribe") }) {
		c.holdMessages() // They could not follow the reply.
	}
	c.transaction.committed = true
	c.out.Array(len(t.queued))
	rest := rendered[size:]
	for _, queued := range t.queued {
		if queued.Replicated() {
			rendered, rest = reply.Cut(rest)
			c.out.Raw(rendered)
		} else {
			c.call(queued.binding, queued.args)
		}
		c.flushIfFull()
	}
	c.transaction.committed = false
}
