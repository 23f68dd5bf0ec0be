package socket

import (
	"bytes"
	"cmp"
	"slices"
	"time"
	"unsafe"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/transport/spill"
)

const (
	// sharedBytes is the size from which a pop's reply is kept without a copy.
	// A smaller one would pin too many other replies of its batch.
	sharedBytes = 1 << 20
	// resetWait is how long a closed socket gets to answer with a reset.
	resetWait = 100 * time.Millisecond
)

// pop is an op that may have taken something, and its reply.
type pop struct {
	// ops starts with the op.
	ops   entry.Ops
	reply []byte
	tail  reply.Tail
	// serial orders a connection's pops.
	serial uint64
	// end is where the reply ends in the buffer.
	end int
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

func (o *Output) newPop(ops entry.Ops, rendered []byte, tail reply.Tail) pop {
	o.lastSerial++
	return pop{ops: ops, reply: rendered, tail: tail, serial: o.lastSerial}
}

// AddPop is Add for the reply to the first of ops, which may have taken something. It keeps
// track of that until the kernel has the reply. The ops must not change while HasPops.
func (o *Output) AddPop(ops entry.Ops, rendered []byte, tail reply.Tail) {
	p := o.newPop(ops, rendered, tail)
	if len(rendered) < WriteBytes && tail == nil {
		o.ready = append(o.ready, rendered...)
		p.reply, p.end = o.ready[len(o.ready)-len(rendered):], len(o.ready)
		o.pops = append(o.pops, p)
		return
	}
	o.Send()
	o.wrote(o.writeLargePop(p))
}

// LosePop is for a client that is gone. If the op can be put back, it counts as lost and the result
// is true. Its ops and reply must then not change while HasLost.
func (o *Output) LosePop(ops entry.Ops, rendered []byte, tail reply.Tail) bool {
	p := o.newPop(ops, rendered, tail)
	if !p.canBePutBack() {
		return false
	}
	o.lost = append(o.lost, p)
	return true
}

// HasPops reports whether Send would write the reply to a pop.
func (o *Output) HasPops() bool { return len(o.pops) > 0 }

// HasLost reports whether a pop's reply was found to reach nobody.
func (o *Output) HasLost() bool { return len(o.lost) > 0 }

// PutBackLost undoes the pops whose replies are known to reach nobody, last first.
func (o *Output) PutBackLost(putBack func(ops entry.Ops, rendered []byte)) {
	o.conn.RunUndos()
	slices.SortFunc(o.lost, func(a, b pop) int { return cmp.Compare(b.serial, a.serial) })
	for i, p := range o.lost {
		putBack(p.ops, p.tail.Behind(p.reply))
		o.lost[i] = pop{}
	}
	o.lost = nil
}

// SettlePops waits, at the end of a connection, until every pop is either sent or put back.
func (o *Output) SettlePops(putBack func(ops entry.Ops, rendered []byte)) {
	if o.conn.HasUndos() {
		_ = o.conn.AwaitUnsentBelow(1) // After a failure the pops are lost.
	}
	o.PutBackLost(putBack)
}

// writePops writes the buffer, in which are the replies of pops.
func (o *Output) writePops() (err error) {
	c, pops := o.conn, o.pops
	c.writing.Lock()
	defer c.writing.Unlock()
	for at := o.probe(o.ready); at < len(o.ready); {
		piece := o.ready[at:]
		if c.tls != nil {
			piece = piece[:min(len(piece), recordBytes)]
		}
		_, err = c.write(piece)
		at += len(piece)
		ended := 0
		for ended < len(pops) && pops[ended].end <= at {
			ended++
		}
		o.follow(pops[:ended], at, err)
		pops = pops[ended:]
	}
	return err
}

// writeLargePop is writePops for one reply that is not in the buffer.
func (o *Output) writeLargePop(p pop) error {
	c := o.conn
	c.writing.Lock()
	defer c.writing.Unlock()
	write := c.write
	if p.shared() {
		write = c.give
	}
	_, err := write(p.reply[o.probe(p.reply):])
	for _, piece := range p.tail {
		// Even after a failure, so that the end of the reply has its place in the stream.
		_, pieceErr := write(piece)
		err = cmp.Or(err, pieceErr)
	}
	o.follow([]pop{p}, p.end, err)
	return err
}

// probe tells a client that has closed from one that has only stopped sending, and returns how
// many bytes it wrote. The former answers a first byte with a reset, which fails the next write.
func (o *Output) probe(replies []byte) int {
	if !o.Late || o.probed || !o.conn.PeerGone() {
		return 0
	}
	o.probed = true
	if _, err := o.conn.write(replies[:1]); err == nil {
		time.Sleep(resetWait)
	}
	return 1
}

// follow keeps those pops whose replies the kernel did not take whole. They end in the last write, which reached at.
func (o *Output) follow(pops []pop, at int, err error) {
	c := o.conn
	written, taken := c.Progress()
	if written == taken && err == nil {
		return
	}
	for _, p := range pops {
		// TLS reveals nothing of a record until all of it is there.
		end := written
		if c.tls == nil {
			end -= int64(at - p.end)
		}
		switch {
		case c.tls != nil && err != nil:
			o.lost = append(o.lost, p.detached())
		case end > taken && (p.shared() || p.canBePutBack()):
			o.watch(p.detached(), end)
		}
	}
}

// watch makes a pop lost if the connection fails before the kernel has taken so much of the stream.
func (o *Output) watch(p pop, end int64) {
	undo := spill.Undo{End: end, Run: func() { o.lost = append(o.lost, p) }}
	if p.shared() && o.conn.tls == nil {
		undo.SharedBytes = p.size()
	}
	undo.OwnBytes = int(unsafe.Sizeof(p)+unsafe.Sizeof(undo)) + len(p.ops) + p.size() - undo.SharedBytes
	o.conn.AddUndo(undo)
}
