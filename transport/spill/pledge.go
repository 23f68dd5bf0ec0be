package spill

// Pledge is something to undo unless the stream reaches the kernel up to a certain byte.
type Pledge struct {
	// End is the length of the stream up to and including that byte.
	End int64
	// Undo holds on to OwnBytes, and to the SharedBytes before End, which were queued with Give.
	Undo                  func()
	OwnBytes, SharedBytes int
}

// Progress returns how many bytes were written, failed writes included, and how many of them the kernel has taken.
func (c *Conn) Progress() (written, taken int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.written, c.taken
}

// Hold keeps a pledge for bytes already written until the kernel has taken them, and counts
// its memory as unsent meanwhile. Pledges must come in the order of the stream.
func (c *Conn) Hold(p Pledge) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pledges = append(c.pledges, p)
	c.addHeld(p.OwnBytes)
	c.releasePledges()
}

// Pledged reports whether any pledge has yet to be kept or undone.
func (c *Conn) Pledged() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.pledges) > 0
}

// UndoBroken undoes, oldest first and once, the pledges that a failed or closed connection did not keep.
func (c *Conn) UndoBroken() {
	var broken []Pledge
	c.mu.Lock()
	if c.err != nil {
		// A write that raced with the failure may yet turn out to have succeeded.
		for c.draining {
			c.drained.Wait()
		}
		broken, c.pledges = c.pledges, nil
	}
	c.mu.Unlock()
	for _, p := range broken {
		p.Undo()
	}
}

// releasePledges needs c.mu.
func (c *Conn) releasePledges() {
	for len(c.pledges) > 0 {
		p := &c.pledges[0]
		if left := p.End - c.taken; left > 0 {
			// Shared bytes stay in memory when they leave the queue.
			passed := int(max(int64(p.SharedBytes)-left, 0))
			p.SharedBytes, p.OwnBytes = p.SharedBytes-passed, p.OwnBytes+passed
			c.addHeld(passed)
			return
		}
		c.addHeld(-p.OwnBytes)
		*p, c.pledges = Pledge{}, c.pledges[1:]
	}
	c.pledges = nil
}

// addHeld needs c.mu. A failed connection counts for nothing.
func (c *Conn) addHeld(n int) {
	if c.err == nil {
		c.held += n
		c.count(n)
	}
}
