package socket

import (
	"bytes"
	"cmp"
	"slices"
	"time"
	"unsafe"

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

// Pop is an op that may have taken something, and its reply.
type Pop struct {
	Op    entry.Ops
	Reply []byte
	Tail  reply.Tail
	// CanPutBack says that it did take something, and that this can be undone.
	CanPutBack bool

	// serial orders a connection's pops.
	serial uint64
	// end is where the reply ends in the buffer.
	end int
}

func (p Pop) size() int { return len(p.Reply) + p.Tail.Len() }

func (p Pop) shared() bool { return p.Tail != nil || len(p.Reply) >= sharedBytes }

// detached returns a pop that outlasts the connection's buffers.
func (p Pop) detached() Pop {
	p.Op = bytes.Clone(p.Op)
	if !p.shared() {
		p.Reply = bytes.Clone(p.Reply)
	}
	return p
}

// AddPop is Add for a pop, which it keeps track of until the kernel has the reply. The op must not change while HasPops.
func (o *Output) AddPop(p Pop) {
	o.lastSerial++
	p.serial = o.lastSerial
	if len(p.Reply) < WriteBytes && p.Tail == nil {
		o.ready = append(o.ready, p.Reply...)
		p.Reply, p.end = o.ready[len(o.ready)-len(p.Reply):], len(o.ready)
		o.pops = append(o.pops, p)
		return
	}
	o.Send()
	o.wrote(o.writeLargePop(p))
}

// LosePop takes the pop of a client that is gone. Its op and reply must not change while HasLost.
func (o *Output) LosePop(p Pop) {
	o.lastSerial++
	p.serial = o.lastSerial
	o.lost = append(o.lost, p)
}

// HasPops reports whether Send would write the reply to a pop.
func (o *Output) HasPops() bool { return len(o.pops) > 0 }

// HasLost reports whether a pop's reply was found to reach nobody.
func (o *Output) HasLost() bool { return len(o.lost) > 0 }

// PutBackLost undoes the pops whose replies are known to reach nobody, last first.
func (o *Output) PutBackLost(putBack func(ops entry.Ops, rendered []byte)) {
	o.conn.RunUndos()
	slices.SortFunc(o.lost, func(a, b Pop) int { return cmp.Compare(b.serial, a.serial) })
	for i, p := range o.lost {
		putBack(p.Op, p.Tail.Behind(p.Reply))
		o.lost[i] = Pop{}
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
func (o *Output) writeLargePop(p Pop) error {
	c := o.conn
	c.writing.Lock()
	defer c.writing.Unlock()
	write := c.write
	if p.shared() {
		write = c.give
	}
	_, err := write(p.Reply[o.probe(p.Reply):])
	for _, piece := range p.Tail {
		// Even after a failure, so that the end of the reply has its place in the stream.
		_, pieceErr := write(piece)
		err = cmp.Or(err, pieceErr)
	}
	o.follow([]Pop{p}, p.end, err)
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
func (o *Output) follow(pops []Pop, at int, err error) {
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
		case end > taken && (p.shared() || p.CanPutBack):
			o.watch(p.detached(), end)
		}
	}
}

// watch makes a pop lost if the connection fails before the kernel has taken so much of the stream.
func (o *Output) watch(p Pop, end int64) {
	undo := spill.Undo{End: end, Run: func() { o.lost = append(o.lost, p) }}
	if p.shared() && o.conn.tls == nil {
		undo.SharedBytes = p.size()
	}
	undo.OwnBytes = int(unsafe.Sizeof(p)+unsafe.Sizeof(undo)) + len(p.Op) + p.size() - undo.SharedBytes
	o.conn.AddUndo(undo)
}
