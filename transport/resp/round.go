package resp

import (
	"bytes"
	"slices"
	"time"
	"unsafe"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/transport/resp/commands"
	"raftlist/transport/resp/session"
	"raftlist/transport/resp/socket"
)

const (
	errPutBack = "ERR the client had closed its end of the connection, so what this command took was put back"
	// After slowRound a client may have given up.
	slowRound = 25 * time.Millisecond
)

// round is the ops that a connection submits together. It merges their replies with those that the node makes itself, in the order of the commands.
type round struct {
	ops   entry.Ops
	slots []slot
	// local takes the node's own replies, until they are put in their places. It discards while the latest command is to get none.
	local reply.Writer
	// answered counts the slots that have their reply, and placed the bytes of local that are in the output.
	answered, placed int
	// kept is the reply to the last op that was not for the client.
	kept []byte
	// took is how long the cluster has taken over the ops so far.
	took time.Duration

	socket *socket.Conn
	output *socket.Output
}

// slot is what the connection remembers of an op.
type slot struct {
	command *commands.Command
	// start is the op's offset in ops, and after the length of the local replies ahead of it.
	start, after int
	// private says that the reply is for the connection, not the client.
	private bool
	// watched marks a transaction under WATCH.
	watched bool
	// muted says that the client wants no reply.
	muted bool
	// onlyReads says that the op can skip the log.
	onlyReads bool
}

func (s slot) blocking() bool { return s.command.Is(command.Blocking) }

// mayHaveTaken rules out, at a glance, most ops that are no pops and most pops that found nothing.
func (s slot) mayHaveTaken(rendered []byte) bool {
	switch rendered[0] {
	case '+', '-', ':', '_':
		return false
	}
	return rendered[1] != '-' && !s.private && s.command.Is(command.Write|command.Blocking)
}

func (r *round) add(op entry.Op, s slot) {
	op.RESP3, s.muted = r.local.RESP3, r.local.Discard
	s.start, s.after, s.watched = len(r.ops), len(r.local.Bytes()), op.Transaction && op.Watching
	s.onlyReads = !op.Transaction && s.command.OnlyReads(op.Commands[0].Args)
	r.ops, r.slots = r.ops.Append(op), append(r.slots, s)
}

func (r *round) hasOps() bool { return len(r.slots) > 0 }

// unanswered returns the slots that have no reply yet, rest their ops, and next the first.
func (r *round) unanswered() []slot { return r.slots[r.answered:] }
func (r *round) rest() entry.Ops    { return r.ops[r.next().start:] }
func (r *round) next() *slot        { return &r.slots[r.answered] }

// deliver puts the replies of a result in their places.
func (r *round) deliver(result session.Result, took time.Duration) {
	slots, replies := r.unanswered()[:result.Done], result.Replies
	r.took += took
	r.output.Late = r.took >= slowRound
	blocking := slices.ContainsFunc(slots, slot.blocking)
	gone := blocking && r.socket.PeerGone()
	for i, s := range slots {
		rendered, tail := replies, result.Tail
		if i < len(slots)-1 {
			rendered, replies = reply.Cut(replies)
			tail = nil
		}
		s.command.Stats.Record(took/time.Duration(len(slots)), rendered)
		if s.mayHaveTaken(rendered) {
			r.answerPop(rendered, tail, gone && s.blocking())
		} else {
			r.answer(rendered, tail)
		}
	}
	if blocking {
		r.placeLast()
		r.output.Send()
	}
}

// answer gives the next op its reply.
func (r *round) answer(rendered []byte, tail reply.Tail) {
	if r.placeLocal(); r.next().private {
		r.kept = tail.AppendTo(bytes.Clone(rendered))
	} else if !r.next().muted {
		r.output.Add(rendered, tail)
	}
	r.answered++
}

// answerPop is answer for an op that may have taken something.
func (r *round) answerPop(rendered []byte, tail reply.Tail, clientGone bool) {
	s, op := r.next(), r.rest()
	if slots := r.unanswered(); len(slots) > 1 {
		op = r.ops[s.start:slots[1].start]
	}
	empty := rendered[0] != '$' && rendered[1] == '0' // An array or set of no items.
	pop := socket.Pop{Op: op, Reply: rendered, Tail: tail, CanPutBack: s.command.PutBack != nil && !empty}
	if clientGone && pop.CanPutBack {
		r.output.LosePop(pop)
		// A client that closed only its sending half still counts replies.
		r.answerWith(func(out *reply.Writer) { out.Error(errPutBack) })
		return
	}
	if r.placeLocal(); !s.muted { // A client that wants no reply means to throw away what it pops.
		r.output.AddPop(pop)
	}
	r.answered++
}

// answerWith gives the next op a reply that the connection renders.
func (r *round) answerWith(render func(*reply.Writer)) {
	out := reply.Writer{RESP3: r.local.RESP3}
	render(&out)
	r.answer(out.Bytes(), nil)
}

// placeLocal outputs the local replies ahead of the next op.
func (r *round) placeLocal() { r.placeUpTo(r.next().after) }

// placeLast outputs the local replies behind the last op, if that has been answered.
func (r *round) placeLast() {
	if r.answered == len(r.slots) {
		r.placeUpTo(len(r.local.Bytes()))
	}
}

func (r *round) placeUpTo(end int) {
	if end > r.placed {
		r.output.Add(r.local.Bytes()[r.placed:end], nil)
		r.placed = end
	}
}

// reset starts the next round in the same buffers.
func (r *round) reset() {
	r.ops, r.slots, r.answered, r.placed, r.kept, r.took = r.ops[:0], r.slots[:0], 0, 0, nil, 0
	r.local.Reset()
	r.output.Late = false
}

func (r *round) opsFootprint() int { return cap(r.ops) + cap(r.slots)*int(unsafe.Sizeof(slot{})) }

func (r *round) footprint() int {
	return r.opsFootprint() + cap(r.local.Bytes()) + r.output.Footprint()
}

// shrink releases the buffers that are empty.
func (r *round) shrink() {
	r.output.Shrink()
	if !r.hasOps() && len(r.local.Bytes()) == 0 {
		r.ops, r.slots, r.local = nil, nil, reply.Writer{RESP3: r.local.RESP3, Discard: r.local.Discard}
	}
}

// compact moves the ops out of a buffer that earlier rounds made large.
func (r *round) compact() {
	if r.opsFootprint() > smallBytes && len(r.ops) < cap(r.ops)/4 {
		r.ops, r.slots = slices.Clone(r.ops), slices.Clone(r.slots)
	}
}
