package resp

import (
	"io"

	"raftlist/fsm/reply"
)

func (c *connection) footprint() int {
	return c.input.Footprint() + cap(c.out.Bytes()) + c.round.footprint() + cap(c.wire)
}

// besideInput is the memory that the connection holds, other than its input and unsent replies.
func (c *connection) besideInput() int {
	return c.footprint() - c.input.Footprint() + c.transaction.footprint()
}

// claimFor is how much of the allowance a connection needs in order to hold so many bytes.
func claimFor(bytes int) int { return (max(bytes, 1) - 1) / freeBytes * freeBytes }

// wanted is the claim that the next read needs.
func (c *connection) wanted() int { return claimFor(c.besideInput() + c.input.Demand()) }

// tryClaim costs a connection with small buffers one comparison.
func (c *connection) tryClaim(bytes int) bool {
	return bytes <= c.claim.bytes || c.server.allowance.try(&c.claim, bytes)
}

// awaitClaim holds the connection back until it may read, and reports false if it is to end instead.
func (c *connection) awaitClaim() bool {
	wanted := c.wanted()
	if c.tryClaim(wanted) {
		return true
	}
	c.server.warden.rouse()
	return c.server.allowance.await(&c.claim, wanted, c.life.Done())
}

// shrink releases spare memory, and the claim to it.
func (c *connection) shrink() {
	c.input.Shrink()
	if len(c.wire) == 0 {
		c.wire = nil
	}
	if len(c.round.slots) == 0 && len(c.out.Bytes()) == 0 {
		c.out, c.round = reply.Writer{RESP3: c.out.RESP3}, round{}
	}
	c.server.allowance.lower(&c.claim, c.wanted())
}

// fill reads once, within the connection's claim.
func (c *connection) fill() error {
	if c.claim.bytes == 0 {
		return c.input.Fill(&c.socket)
	}
	var source io.Reader = &c.socket
	if c.claim.overdrawing.Load() {
		// Reading far into the next command would keep the overdraft from passing on.
		source = io.LimitReader(source, freeBytes/4)
	}
	before := c.input.Buffered()
	err := c.input.Fill(source)
	c.pace.received.Add(int64(c.input.Buffered() - before))
	return err
}

// awaitRoom holds the connection back while its own client, or all of them together, are far behind with their replies.
func (c *connection) awaitRoom() {
	if c.mustYield() || c.socket.Unsent() >= c.limits.unsentBytes {
		c.shrink()
		c.pace.holding.Store(int64(c.claim.bytes))
		defer c.pace.holding.Store(0)
	}
	for c.mustYield() && c.life.Err() == nil {
		c.awaitReview()
	}
	if c.socket.AwaitUnsentBelow(c.limits.unsentBytes) != nil {
		c.closing = true
	}
}

func (c *connection) awaitReview() {
	select {
	case <-c.server.warden.nextReview():
	case <-c.life.Done():
	}
}

func (c *connection) mustYield() bool {
	w := &c.server.warden
	return w.crowded() && (w.bars(c.light) || c.socket.Unsent() > 0)
}
