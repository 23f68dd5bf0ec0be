package spill

// Undo is something to run unless the stream reaches the kernel up to a certain byte.
type Undo struct {
	// End is the length of the stream up to and including that byte.
	End int64
	// Run holds on to OwnBytes, and to the SharedBytes before End, which were queued with Give.
	Run                   func()
	OwnBytes, SharedBytes int
}

// Progress returns how many bytes were written, failed writes included, and how many of them the kernel has taken.
func (c *Conn) Progress() (written, taken int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.written, c.taken
}

// AddUndo keeps an undo for bytes already written until the kernel has taken them, and counts
// its memory as unsent meanwhile. Undos must come in the order of the stream.
func (c *Conn) AddUndo(u Undo) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.undos = append(c.undos, u)
	c.addHeld(u.OwnBytes)
	c.releaseUndos()
}

// HasUndos reports whether any undo has yet to be dropped or run.
func (c *Conn) HasUndos() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.undos) > 0
}

// RunUndos runs, oldest first and once, the undos whose bytes a failed or closed connection did not hand to the kernel.
func (c *Conn) RunUndos() {
	var due []Undo
	c.mu.Lock()
	if c.err != nil {
		// A write that raced with the failure may yet turn out to have succeeded.
		for c.draining {
			c.drained.Wait()
		}
		due, c.undos = c.undos, nil
	}
	c.mu.Unlock()
	for _, u := range due {
		u.Run()
	}
}

// releaseUndos needs c.mu.
func (c *Conn) releaseUndos() {
	for len(c.undos) > 0 {
		u := &c.undos[0]
		if left := u.End - c.taken; left > 0 {
			// Shared bytes stay in memory when they leave the queue.
			passed := int(max(int64(u.SharedBytes)-left, 0))
			u.SharedBytes, u.OwnBytes = u.SharedBytes-passed, u.OwnBytes+passed
			c.addHeld(passed)
			return
		}
		c.addHeld(-u.OwnBytes)
		*u, c.undos = Undo{}, c.undos[1:]
	}
	c.undos = nil
}

// addHeld needs c.mu. A failed connection counts for nothing.
func (c *Conn) addHeld(n int) {
	if c.err == nil {
		c.held += n
		c.count(n)
	}
}
