package outbox

import (
	"time"

	"raftlist/transport/resp/session"
)

const (
	// HoldTime is how long a client waits without a majority before it gets an error.
	HoldTime = 2 * time.Second
	// NoticeTime is about how long a node takes to notice a silent failure. It is part of HoldTime.
	NoticeTime = 500 * time.Millisecond
	// StallTime is how long a node believes in a majority that finishes no batch, while its own machine has no slow command
	// to explain that. A network can pass heartbeats and lose all else. A slow disk ends its node well before.
	StallTime = 30 * time.Second
	// TickInterval is how often Tick is to be called.
	TickInterval = 100 * time.Millisecond

	holdTicks   = int64(HoldTime / TickInterval)
	noticeTicks = int64(NoticeTime / TickInterval)
	stallTicks  = int64(StallTime / TickInterval)
)

// Health says whether a node can expect its batch to be applied.
type Health uint8

// The states of health.
const (
	// NoQuorum has no way to a majority.
	NoQuorum Health = iota
	// HasQuorum has one.
	HasQuorum
	// Busy has one, and its machine is at work on something slow.
	Busy
)

// holdClock counts ticks instead of time, so a paused process does not give up on everything when it resumes.
type holdClock struct {
	// lost counts the ticks without a majority, and stalled those with one since something last moved.
	ticks, lost, stalled int64
}

// deadline has passed once the clock has reached both counts.
type deadline struct{ ticks, lost int64 }

func (c *holdClock) deadline() deadline {
	return deadline{c.ticks + holdTicks, c.lost + holdTicks - noticeTicks}
}

func (c *holdClock) passed(d deadline) bool { return c.ticks >= d.ticks && c.lost >= d.lost }

func (c *holdClock) tick(health Health, idle bool) {
	c.ticks++
	switch {
	case idle:
		c.stalled = 0
	case health == HasQuorum: // Neither a link that breaks and comes back nor a slow command has moved this node's batch.
		c.stalled++
	}
	if health == NoQuorum || c.stalled > stallTicks {
		c.lost++
	}
}

// SetHealth gives what Tick asks, under the outbox's lock. With nil, as at first, the node has no quorum.
func (o *Outbox) SetHealth(health func() Health) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.health = health
}

// Stalled reports whether the node has given up on a majority that finishes no batch.
func (o *Outbox) Stalled() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.clock.stalled > stallTicks
}

// Tick answers the clients that have been held too long. It never ends a batch.
func (o *Outbox) Tick() {
	o.mu.Lock()
	defer o.mu.Unlock()
	health := NoQuorum
	if o.health != nil {
		health = o.health()
	}
	o.clock.tick(health, o.idle())
	overdue := 0
	for ; overdue < len(o.queue) && o.clock.passed(o.queue[overdue].deadline); overdue++ {
		o.queue[overdue].deliver(session.Result{Ending: session.NotRun})
	}
	o.dequeue(overdue)
	for _, f := range o.inFlight {
		o.abandonOverdue(f)
	}
	o.tickPolls(health)
}
