package resp

import (
	"bytes"
	"cmp"
	"slices"
	"time"
	"unsafe"

	"raftlist/fsm"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/transport/spill"
)

const (
	errPutBack = "ERR the client had closed its end of the connection, so what this command took was put back"

	// sharedBytes is the size from which a pop's reply is kept without a copy.
	// A smaller one would pin too many other replies of its batch.
	sharedBytes = 1 << 20
	// After slowRound a client may have given up, which is worth a system call to find out.
	slowRound = 25 * time.Millisecond
	// resetWait is how long a closed socket gets to answer with a reset.
	resetWait = 100 * time.Millisecond
	// partingTime is how long a stopping server waits for a client to take the replies to its pops.
	partingTime = time.Second
)

// pop is an op that may have taken something, and its reply.
type pop struct {
	// ops starts with the op.
	ops   entry.Ops
	reply []byte
	tail  reply.Tail
	// serial orders a connection's pops.
	serial uint64
	// end is where the reply ends on the wire.
	end int
}

// mayHaveTaken rules out, at a glance, most ops that are no pops and most pops that found nothing.
func (s slot) mayHaveTaken(rendered []byte) bool {
	switch rendered[0] {
	case '+', '-', ':', '_':
		return false
	}
	return rendered[1] != '-' && !s.private && s.command.Is(command.Write|command.Blocking)
}

func (p pop) size() int { return len(p.reply) + p.tail.Len() }

func (p pop) shared() bool { return p.tail != nil || len(p.reply) >= sharedBytes }

func (p pop) canBePutBack() bool {
	op, _ := new(entry.OpReader).Next(p.ops)
	return len(fsm.PutBacks(op, p.tail.Behind(p.reply))) > 0
}

// detached returns a pop that outlasts the connection's buffers.
func (p pop) detached() pop {
	p.ops = bytes.Clone(p.ops[:len(p.ops)-len(p.ops.Skip(1))])
	if !p.shared() {
		p.reply = bytes.Clone(p.reply)
	}
	return p
}

// answerPop answers an op that may have taken something, and keeps track of that until the kernel has the reply.
func (c *connection) answerPop(rendered []byte, tail reply.Tail, gone bool) {
	r := &c.round
	c.pops++
	p := pop{ops: r.rest(), reply: rendered, tail: tail, serial: c.pops}
	if gone && p.canBePutBack() {
		c.socket.lose(p)
		// A client that closed only its sending half still counts replies.
		c.answerWith(func(out *reply.Writer) { out.Error(errPutBack) })
		return
	}
	c.placeOwnReplies(r.next().after)
	r.answered++
	if p.size() < writeBytes && tail == nil {
		c.wire = append(c.wire, rendered...)
		p.reply, p.end = c.wire[len(c.wire)-len(rendered):], len(c.wire)
		r.unwritten = append(r.unwritten, p)
		return
	}
	c.send()
	c.wrote(c.socket.writeLargePop(p, r.took >= slowRound))
}

// putBackLost undoes the pops whose replies are known to reach nobody, last first.
func (c *connection) putBackLost() {
	s := &c.socket
	s.UndoBroken()
	slices.SortFunc(s.lost, func(a, b pop) int { return cmp.Compare(b.serial, a.serial) })
	for i, p := range s.lost {
		c.session.PutBack(p.ops, p.tail.Behind(p.reply))
		s.lost[i] = pop{}
	}
	s.lost = nil
}

// settlePops waits, at the end of a connection, until every pop is either sent or put back.
func (c *connection) settlePops() {
	if c.socket.Pledged() {
		_ = c.socket.AwaitUnsentBelow(1) // A failure breaks the pledges.
	}
	c.putBackLost()
}

// dismissSlowConsumers disconnects clients that keep popped elements waiting
// during a stop, while there is still time to put those back.
func (s *Server) dismissSlowConsumers(reviews map[*connection]int) {
	for _, c := range s.unorderedClients() {
		if !c.socket.Pledged() {
			continue
		}
		if reviews[c]++; reviews[c] >= int(partingTime/reviewInterval) {
			c.kill()
		}
	}
}

func (s *socket) lose(p pop) { s.lost = append(s.lost, p) }

// writePops writes replies, among which are those of pops. If they are late, the client may have gone.
func (s *socket) writePops(replies []byte, pops []pop, late bool) (err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	for at := s.probe(replies, late); at < len(replies); {
		piece := replies[at:]
		if s.tls != nil {
			piece = piece[:min(len(piece), recordBytes)]
		}
		_, err = s.write(piece)
		at += len(piece)
		ended := 0
		for ended < len(pops) && pops[ended].end <= at {
			ended++
		}
		s.follow(pops[:ended], at, err)
		pops = pops[ended:]
	}
	return err
}

// writeLargePop is writePops for one reply that is not on the wire.
func (s *socket) writeLargePop(p pop, late bool) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	write := s.write
	if p.shared() {
		write = s.give
	}
	_, err := write(p.reply[s.probe(p.reply, late):])
	for _, piece := range p.tail {
		// Even after a failure, so that the end of the reply has its place in the stream.
		_, pieceErr := write(piece)
		err = cmp.Or(err, pieceErr)
	}
	s.follow([]pop{p}, p.end, err)
	return err
}

// probe tells a client that has closed from one that has only stopped sending, and returns how
// many bytes it wrote. The former answers a first byte with a reset, which fails the next write.
func (s *socket) probe(replies []byte, late bool) int {
	if !late || s.probed || !s.PeerGone() {
		return 0
	}
	s.probed = true
	if _, err := s.write(replies[:1]); err == nil {
		time.Sleep(resetWait)
	}
	return 1
}

// follow keeps those pops whose replies the kernel did not take whole. They end in the last write, which reached at.
func (s *socket) follow(pops []pop, at int, err error) {
	written, taken := s.Progress()
	if written == taken && err == nil {
		return
	}
	for _, p := range pops {
		// TLS reveals nothing of a record until all of it is there.
		end := written
		if s.tls == nil {
			end -= int64(at - p.end)
		}
		switch {
		case s.tls != nil && err != nil:
			s.lose(p.detached())
		case end > taken && (p.shared() || p.canBePutBack()):
			s.pledge(p.detached(), end)
		}
	}
}

func (s *socket) pledge(p pop, end int64) {
	pledge := spill.Pledge{End: end, Undo: func() { s.lose(p) }}
	if p.shared() && s.tls == nil {
		pledge.SharedBytes = p.size()
	}
	pledge.OwnBytes = int(unsafe.Sizeof(p)+unsafe.Sizeof(pledge)) + len(p.ops) + p.size() - pledge.SharedBytes
	s.Hold(pledge)
}
