package resp

import (
	"unsafe"

	"raftlist/fsm/entry"
	"raftlist/transport/resp/commands"
)

// lengthBytes is the most that encoding adds to an argument, or to a command.
const lengthBytes = 4

// queue is the commands that a connection has sent since MULTI.
type queue struct {
	open, aborted bool
	// db is the database of the next command.
	db               int
	bytes, arguments int
	commands         []queuedCommand
	// replicated are those of the commands that the cluster runs.
	replicated []entry.Command
	// Copies of arguments are cut from these.
	text []byte
	args [][]byte
}

type queuedCommand struct {
	*commands.Command
	args [][]byte
}

// count adds a command to the totals, which go on after an abort.
func (q *queue) count(args [][]byte) {
	q.arguments, q.bytes = q.arguments+len(args), q.bytes+lengthBytes*(len(args)+1)
	for _, arg := range args {
		q.bytes += len(arg)
	}
}

func (q *queue) add(command *commands.Command, args [][]byte) {
	args = q.copyOf(args)
	q.commands = append(q.commands, queuedCommand{command, args})
	if command.Replicated() {
		q.replicated = append(q.replicated, entry.Command{DB: q.db, Args: args})
	}
	q.db = command.Database(args, q.db)
}

func (q *queue) hasLocal() bool { return len(q.replicated) < len(q.commands) }

// abort makes EXEC fail, and so needs nothing queued any longer.
func (q *queue) abort() { *q = queue{open: q.open, aborted: q.open} }

func (q *queue) footprint() int {
	if q.aborted {
		return 0
	}
	return q.bytes + q.arguments*int(unsafe.Sizeof([]byte{})) + len(q.commands)*int(unsafe.Sizeof(queuedCommand{})+unsafe.Sizeof(entry.Command{}))
}

func (q *queue) copyOf(args [][]byte) [][]byte {
	q.args = withRoom(q.args, len(args))
	first := len(q.args)
	for _, arg := range args {
		q.text = append(withRoom(q.text, len(arg)), arg...)
		q.args = append(q.args, q.text[len(q.text)-len(arg):])
	}
	return q.args[first:]
}

// withRoom returns chunk if n more items fit in it, or else a new one.
func withRoom[T any](chunk []T, n int) []T {
	if cap(chunk)-len(chunk) >= n {
		return chunk
	}
	return make([]T, 0, max(n, min(4*cap(chunk), 16<<10), 16))
}
