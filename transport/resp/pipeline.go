package resp

import (
	"context"
	"net"
	"time"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/transport/resp/commands"
	"raftlist/transport/resp/session"
	"raftlist/transport/resp/socket"
)

type watchState uint8

const (
	notWatching watchState = iota
	watching
	// watchFailed is a watch that may lack some of its keys.
	watchFailed
)

// pipeline takes a connection's rounds through the cluster, one at a time, and their replies to the client.
type pipeline struct {
	session session.Session
	failure failure
	// watch is as it will be once the ops so far have run.
	watch watchState
	// committed is set while a transaction's local commands run, after its replicated ones have.
	committed bool
	// maxReplyBytes of replies end a round.
	maxReplyBytes int

	handle   *handle
	round    *round
	input    *input
	memory   *memory
	profile  *commands.Profile
	table    *commands.Table
	call     *commands.Call
	stopping context.Context
	// publish goes ahead of a write, so that a client that has a reply finds its command in CLIENT LIST.
	publish func()
}

// add puts an op in the round.
func (p *pipeline) add(op entry.Op, s slot) {
	op.Watching = p.watch != notWatching
	p.round.add(op, s)
	switch {
	case s.command.Has(commands.StartsWatch):
		p.watch = max(p.watch, watching)
	case s.command.Has(commands.EndsWatch | commands.Commits):
		p.watch = notWatching
	}
}

func (p *pipeline) addCommand(args [][]byte, s slot) {
	p.add(entry.Op{Commands: []entry.Command{{DB: p.profile.DB, Args: args}}}, s)
}

// addPrivate adds a command of the connection's own.
func (p *pipeline) addPrivate(name string, args ...[]byte) {
	p.addCommand(append([][]byte{[]byte(name)}, args...), slot{command: p.table.Find(name), private: true})
}

// awaitPrivate settles a round that ends in a private op, and returns that op's
// reply, which may be an error. It is nil if the connection closed first.
func (p *pipeline) awaitPrivate() (rendered []byte) {
	if p.run(); len(p.round.unanswered()) == 0 {
		rendered = p.round.kept
	}
	p.endRound()
	return rendered
}

// Ask implements commands.Pipeline, as does Stream.
func (p *pipeline) Ask(name string, args ...[]byte) (rendered []byte) {
	p.addPrivate(name, args...)
	return p.awaitPrivate()
}

func (p *pipeline) Stream() error {
	if p.flush(); p.handle.Closing() || p.handle.AwaitUnsentBelow(roundBytes) != nil {
		return net.ErrClosed
	}
	return nil
}

// settle runs the round, and leaves every reply so far in the output.
func (p *pipeline) settle() {
	p.run()
	p.endRound()
}

// send answers every command so far.
func (p *pipeline) send() {
	p.settle()
	p.publish()
	p.round.output.Send()
}

// flush is send that also holds the connection up while its client is far behind.
func (p *pipeline) flush() {
	if p.send(); p.handle.account.Contended() {
		p.memory.shrink()
	}
	p.awaitRoom()
}

func (p *pipeline) flushIfFull() {
	if r := p.round; len(r.ops) >= roundBytes || len(r.local.Bytes())+r.output.Len() >= p.maxReplyBytes {
		p.flush()
	}
}

func (p *pipeline) awaitRoom() {
	if p.handle.account.AwaitRoom(p.memory.shrink) != nil {
		p.handle.HangUp()
	}
}

func (p *pipeline) run() {
	for h, r := p.handle, p.round; len(r.unanswered()) > 0; {
		if r.output.Len() >= socket.WriteBytes {
			r.output.Send()
		}
		if r.answered > 0 || h.account.Barred() {
			p.awaitRoom()
		}
		switch {
		case h.Closing() || h.Killed():
			h.HangUp()
			return
		case p.failure.active():
			p.failNext()
		case p.profile.ReadOnly && p.readLocally():
		case !p.query():
			p.submit()
		}
	}
}

func (p *pipeline) endRound() {
	r := p.round
	r.placeLast()
	if r.output.HasPops() {
		// They point into ops, which the next round overwrites.
		p.publish()
		r.output.Send()
	}
	if r.output.HasLost() {
		r.output.PutBackLost(p.session.PutBack)
	}
	r.reset()
}

func (p *pipeline) deliver(result session.Result, took time.Duration) {
	p.handle.account.Note(result)
	if p.call.Node.IsSlow(took) {
		if args := p.round.describe(result.Done); args != nil {
			p.call.NoteSlow(args, took)
		}
	}
	p.round.deliver(result, took)
}

// readLocally reports false if the next op has to go through the cluster.
func (p *pipeline) readLocally() bool {
	began, declined := time.Now(), false
	p.handle.account.ReadInTurn(func() session.Result { return p.session.ReadLocally(p.round.rest()) }, func(result session.Result) {
		p.deliver(result, time.Since(began))
		declined = result.Done == 0
	})
	return !declined
}

// query reports false if the next op has to go through the log. A round with any write does, whole.
func (p *pipeline) query() bool {
	for _, s := range p.round.unanswered() {
		if !s.onlyReads {
			return false
		}
	}
	began := time.Now()
	result := p.session.Query(p.round.rest())
	p.deliver(result, time.Since(began))
	return result.Done > 0
}

func (p *pipeline) submit() {
	if p.round.next().blocking() {
		p.round.compact() // A wait can be long.
	}
	submitted := time.Now()
	ending := p.attempt(submitted, 0)
	if ending == session.Lapsed {
		ending = p.attempt(time.Now(), time.Since(submitted))
	}
	if ending != session.Answered {
		p.failure.begin(p.input, ending, p.committed)
	}
}

// attempt submits the round's ops, the first of which has already waited so long.
func (p *pipeline) attempt(submitted time.Time, waited time.Duration) session.Ending {
	p.session.Submit(p.round.rest())
	result := <-p.session.Results()
	p.deliver(result, time.Since(submitted))
	if !result.Parked {
		return result.Ending
	}
	if result.Done == 0 {
		submitted = submitted.Add(-waited)
	}
	return p.park(submitted, result.Timeout)
}

// failNext answers the round's next op without submitting it.
func (p *pipeline) failNext() {
	s := p.round.next()
	s.command.Stats.Reject()
	if s.muted {
		// A disconnect is the only way to tell this client that its commands are being lost.
		p.round.placeLocal()
		p.handle.HangUpMidInput()
		return
	}
	if s.command.Has(commands.StartsWatch) && p.watch == watching {
		p.watch = watchFailed
	}
	p.round.answerWith(func(out *reply.Writer) { p.failure.answer(out, s.watched, p.notRunError()) })
}
