package resp

import (
	"bytes"
	"slices"
	"time"
	"unsafe"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/transport/resp/session"
)

// round is the ops that a connection submits together.
type round struct {
	ops   entry.Ops
	slots []slot
	// answered counts the slots that have their reply, and placed the bytes of the connection's own replies that are on the wire.
	answered, placed int
	// kept is the reply to the last op that was not for the client.
	kept []byte
	// unwritten are the pops whose replies are on the wire.
	unwritten []pop
	// took is how long the cluster has taken over the ops so far.
	took time.Duration
}

// slot is what the connection remembers of an op.
type slot struct {
	command *binding
	// start is the op's offset in ops, and after the length of the connection's own replies ahead of it.
	start, after int
	// private says that the reply is for the connection, not the client.
	private bool
	// watched marks a transaction under WATCH.
	watched bool
}

func (s slot) blocking() bool { return s.command.Is(command.Blocking) }

func (r *round) footprint() int {
	return cap(r.ops) + cap(r.slots)*int(unsafe.Sizeof(slot{})) + cap(r.unwritten)*int(unsafe.Sizeof(pop{}))
}

func (r *round) next() *slot { return &r.slots[r.answered] }

// rest returns the ops that have no reply yet.
func (r *round) rest() entry.Ops { return r.ops[r.next().start:] }

// add puts an op in the round.
func (c *connection) add(op entry.Op, s slot) {
	op.RESP3, op.Watching = c.out.RESP3, c.watch != notWatching
	s.start, s.after, s.watched = len(c.round.ops), len(c.out.Bytes()), op.Transaction && op.Watching
	c.round.ops, c.round.slots = c.round.ops.Append(op), append(c.round.slots, s)
}

func (c *connection) addCommand(args [][]byte, s slot) {
	c.add(entry.Op{Commands: []entry.Command{{DB: c.db, Args: args}}}, s)
}

// addPrivate adds a command of the connection's own.
func (c *connection) addPrivate(name string, args ...[]byte) {
	c.addCommand(append([][]byte{[]byte(name)}, args...), slot{command: c.server.bindings.find([]byte(name)), private: true})
}

// awaitPrivate settles a round that ends in a private op, and returns that op's
// reply, which may be an error. It is nil if the connection closed first.
func (c *connection) awaitPrivate() (rendered []byte) {
	last := len(c.round.slots)
	if c.run(); c.round.answered == last {
		rendered = c.round.kept
	}
	c.endRound()
	return rendered
}

// settle runs the round, and leaves every reply so far on the wire.
func (c *connection) settle() {
	c.run()
	c.endRound()
}

func (c *connection) run() {
	for r := &c.round; r.answered < len(r.slots); {
		if len(c.wire) >= writeBytes {
			c.send()
		}
		if r.answered > 0 || c.server.warden.bars(c.light) {
			c.awaitRoom()
		}
		switch {
		case c.closing || c.killed.Load():
			c.closing = true
			return
		case c.failure.active():
			c.failNext()
		case c.readOnly && c.readLocally():
		case !c.query():
			c.submit()
		}
	}
}

func (c *connection) endRound() {
	r := &c.round
	if r.answered == len(r.slots) {
		c.placeOwnReplies(len(c.out.Bytes()))
	}
	if len(r.unwritten) > 0 {
		// They point into ops, which the next round overwrites.
		c.publish()
		c.send()
	}
	if len(c.socket.lost) > 0 {
		c.putBackLost()
	}
	c.out.Reset()
	*r = round{ops: r.ops[:0], slots: r.slots[:0], unwritten: r.unwritten}
}

// readLocally reports false if the next op has to go through the cluster.
func (c *connection) readLocally() bool {
	began := time.Now()
	w := &c.server.warden
	w.localReads.Lock()
	if w.bars(c.light) && c.life.Err() == nil {
		w.localReads.Unlock()
		return true
	}
	result := c.session.ReadLocally(c.round.rest())
	size := int64(result.Size())
	w.unsent.Add(size)
	w.localReads.Unlock()
	c.deliver(result, time.Since(began))
	w.unsent.Add(-size)
	return result.Done > 0
}

// query reports false if the next op has to go through the log. A round with any write does, whole.
func (c *connection) query() bool {
	for _, s := range c.round.slots[c.round.answered:] {
		if !s.command.Is(command.ReadOnly) {
			return false
		}
	}
	began := time.Now()
	result := c.session.Query(c.round.rest())
	c.deliver(result, time.Since(began))
	return result.Done > 0
}

func (c *connection) submit() {
	// A wait can be long, and would pin a buffer that earlier rounds made large.
	if r := &c.round; r.next().command.Is(command.Blocking) && r.footprint() > smallBytes && len(r.ops) < cap(r.ops)/4 {
		r.ops, r.slots, r.unwritten = slices.Clone(r.ops), slices.Clone(r.slots), slices.Clone(r.unwritten)
	}
	submitted := time.Now()
	c.session.Submit(c.round.rest())
	result := <-c.session.Results()
	c.deliver(result, time.Since(submitted))
	switch {
	case result.Parked:
		c.park(submitted, result.Timeout)
	case result.Ending != session.Answered:
		c.beginFailure(result.Ending)
	}
}

// deliver puts the replies of a result in their places.
func (c *connection) deliver(result session.Result, took time.Duration) {
	r, replies := &c.round, result.Replies
	slots := r.slots[r.answered:][:result.Done]
	c.light = result.Light(c.light)
	r.took += took
	blocking := slices.ContainsFunc(slots, slot.blocking)
	gone := blocking && c.socket.PeerGone()
	for i, s := range slots {
		rendered, tail := replies, result.Tail
		if i < len(slots)-1 {
			rendered, replies = reply.Cut(replies)
			tail = nil
		}
		s.command.stats.record(took/time.Duration(len(slots)), rendered)
		if s.mayHaveTaken(rendered) {
			c.answerPop(rendered, tail, gone && s.blocking())
		} else {
			c.answer(rendered, tail)
		}
	}
	if blocking {
		if r.answered == len(r.slots) {
			c.placeOwnReplies(len(c.out.Bytes()))
		}
		c.send()
	}
}

// answer gives the next op its reply.
func (c *connection) answer(rendered []byte, tail reply.Tail) {
	s := c.round.next()
	c.placeOwnReplies(s.after)
	switch c.round.answered++; {
	case s.private:
		c.round.kept = tail.AppendTo(bytes.Clone(rendered))
	case tail != nil:
		c.send()
		c.write(rendered, tail)
	default:
		c.emit(rendered)
	}
}

// answerWith gives the next op a reply that the connection renders.
func (c *connection) answerWith(render func(*reply.Writer)) {
	out := reply.Writer{RESP3: c.out.RESP3}
	render(&out)
	c.answer(out.Bytes(), nil)
}

func (c *connection) placeOwnReplies(end int) {
	if end > c.round.placed {
		c.emit(c.out.Bytes()[c.round.placed:end])
		c.round.placed = end
	}
}
