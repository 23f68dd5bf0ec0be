package socket

import (
	"unsafe"

	"raftlist/fsm/reply"
)

const (
	// WriteBytes of replies are worth a write of their own.
	WriteBytes = 64 << 10
	// keptBytes is the largest buffer that outlasts a write.
	keptBytes = 2 << 20
)

// Output gathers a connection's replies, in their final order, into few writes. The serving goroutine owns it.
type Output struct {
	// Late says that the client has waited so long that it may have given up, which is worth a system call to find out.
	Late bool

	conn  *Conn
	ready []byte
	// pops are those whose replies are in ready, and lost those to put back.
	pops, lost []Pop
	lastSerial uint64
	// probed says that a client that stopped sending was given time to reset the connection.
	probed bool
}

// NewOutput returns the one Output of a connection.
func NewOutput(conn *Conn) *Output { return &Output{conn: conn} }

// Len is the size of the replies that Send would write.
func (o *Output) Len() int { return len(o.ready) }

// Footprint is the memory of the buffers.
func (o *Output) Footprint() int { return cap(o.ready) + cap(o.pops)*int(unsafe.Sizeof(Pop{})) }

// Shrink releases the buffers that are empty.
func (o *Output) Shrink() {
	if len(o.ready) == 0 {
		o.ready = nil
	}
	if len(o.pops) == 0 {
		o.pops = nil
	}
}

// Add copies replies to the buffer, or writes them at once if they are large. It uses the tail up.
func (o *Output) Add(replies []byte, tail reply.Tail) {
	if len(replies) < WriteBytes && tail == nil {
		o.ready = append(o.ready, replies...)
		return
	}
	o.Send()
	o.wrote(o.conn.writeWithTail(replies, tail))
}

// Send writes the replies that are ready.
func (o *Output) Send() {
	switch {
	case len(o.pops) > 0:
		o.wrote(o.writePops())
		clear(o.pops)
		o.pops = o.pops[:0]
	case len(o.ready) > 0:
		o.wrote(o.conn.writeWithTail(o.ready, nil))
	}
	if o.ready = o.ready[:0]; cap(o.ready) > keptBytes {
		o.ready = nil
	}
}

// Discard drops the replies that are ready, which must include no pop's.
func (o *Output) Discard() { o.ready = nil }

func (o *Output) wrote(err error) {
	if err != nil {
		o.conn.HangUp()
	}
}
