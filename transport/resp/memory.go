package resp

import (
	"raftlist/transport/resp/budget"
	"raftlist/transport/resp/frame"
)

// memory sums up a connection's buffers, and keeps its account in the budget in step with them.
type memory struct {
	account *budget.Account
	reader  *frame.Reader
	round   *round
	queue   *queue
}

func (m *memory) footprint() int { return m.reader.Footprint() + m.round.footprint() }

// small reports whether the buffers may be kept for as long as the connection lasts.
func (m *memory) small() bool { return m.footprint() <= smallBytes }

// besideInput is the memory that the connection holds, other than its input and unsent replies.
func (m *memory) besideInput() int { return m.round.footprint() + m.queue.footprint() }

// needed is the memory after the next read.
func (m *memory) needed() int { return m.besideInput() + m.reader.Demand() }

// tryClaim reports whether the next read needs no wait.
func (m *memory) tryClaim() bool { return m.account.TryRaise(m.needed()) }

// awaitClaim holds the connection back until it may read, and reports false if it is to end instead.
func (m *memory) awaitClaim() bool { return m.account.Raise(m.needed()) }

func (m *memory) trimClaim() { m.account.Lower(m.needed()) }

// inUse reports whether the buffers hold part of a command or transaction, and are not merely kept for reuse.
func (m *memory) inUse() bool { return m.reader.Buffered() > 0 || m.queue.open }

// shrink releases spare memory, and the claim to it.
func (m *memory) shrink() {
	m.reader.Shrink()
	m.round.shrink()
	m.trimClaim()
}

// release is for a connection that will read no more.
func (m *memory) release() {
	*m.reader, *m.queue = frame.Reader{}, queue{}
	m.round.shrink()
	m.account.Lower(0)
}
