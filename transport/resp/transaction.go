package resp

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/transport/resp/commands"
	"raftlist/transport/resp/frame"
)

// transaction queues commands, and runs them as one op at EXEC.
type transaction struct {
	queue queue

	out           *reply.Writer
	pipeline      *pipeline
	subscriptions *subscriptions
	call          *commands.Call
	limits        *limits
}

// Open implements commands.Transaction, as do Running, Begin and Drop.
func (t *transaction) Open() bool { return t.queue.open }

func (t *transaction) Running() bool { return t.pipeline.committed }

func (t *transaction) Begin() { t.queue = queue{open: true, db: t.call.Profile.DB} }

func (t *transaction) Drop() {
	t.queue = queue{}
	if t.pipeline.watch != notWatching {
		t.pipeline.addPrivate("unwatch")
	}
}

// reject refuses a command before it is run or queued, which aborts the transaction if there is one.
func (t *transaction) reject(text string) {
	t.queue.abort()
	t.out.Error(text)
}

// refuse is reject for a command that is known.
func (t *transaction) refuse(command *commands.Command, text string) {
	command.Stats.Reject()
	if !command.Has(commands.Commits) {
		t.reject(text)
		return
	}
	t.Drop()
	t.out.Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(text, "ERR "))
}

func (t *transaction) enqueue(command *commands.Command, args [][]byte) {
	if command.Has(commands.StartsWatch) {
		command.Stats.Fail()
		t.out.Error("ERR WATCH inside MULTI is not allowed")
		return
	}
	if command.Has(commands.Unqueueable) {
		t.reject("ERR Command not allowed inside a transaction")
		return
	}
	q := &t.queue
	switch q.count(args); {
	case q.aborted:
	case q.bytes > t.limits.CommandBytes || q.arguments > t.limits.Arguments:
		t.reject(fmt.Sprintf("ERR a transaction can be at most %s and have at most %d arguments; split it into several",
			frame.Size(t.limits.CommandBytes), t.limits.Arguments))
		return
	default:
		q.add(command, args)
	}
	t.out.Status("QUEUED")
}

func (t *transaction) exec(command *commands.Command) {
	switch {
	case !t.queue.open:
		command.Stats.Fail()
		t.out.Error("ERR EXEC without MULTI")
	case t.queue.aborted:
		command.Stats.Fail()
		t.Drop()
		t.out.Error("EXECABORT Transaction discarded because of previous errors.")
	case t.pipeline.watch == watchFailed:
		command.Stats.Record(0, nil)
		t.Drop()
		t.out.NullArray()
	default:
		t.commit(command)
	}
}

func (t *transaction) commit(command *commands.Command) {
	q := t.queue
	if q.hasLocal() && t.subscriptions.active() {
		t.pipeline.settle()
		t.subscriptions.hold()
	}
	t.pipeline.add(entry.Op{Transaction: true, Commands: q.replicated}, slot{command: command, private: q.hasLocal()})
	t.queue = queue{}
	for _, queued := range q.commands {
		if queued.Replicated() {
			queued.Stats.Record(0, nil)
		}
	}
	if q.hasLocal() {
		t.splice(&q, t.pipeline.awaitPrivate())
	}
}

// splice runs a transaction's local commands if the rest of it ran, and merges the replies.
func (t *transaction) splice(q *queue, rendered []byte) {
	var header reply.Writer
	header.Array(len(q.replicated))
	rest, ran := bytes.CutPrefix(rendered, header.Bytes())
	if !ran {
		t.out.Raw(rendered)
		return
	}
	if slices.ContainsFunc(q.commands, func(queued queuedCommand) bool { return queued.Has(commands.Unsubscribes) }) {
		t.subscriptions.hold() // The messages so far could not follow the reply.
	}
	t.pipeline.committed = true
	t.out.Array(len(q.commands))
	for _, queued := range q.commands {
		if queued.Replicated() {
			rendered, rest = reply.Cut(rest)
			t.out.Raw(rendered)
		} else {
			t.call.Run(queued.Command, queued.args)
		}
		t.pipeline.flushIfFull()
	}
	t.pipeline.committed = false
}
