// Package outbox gathers a node's commands into numbered batches,
// and turns each batch's outcome into results for its connections.
// It has no goroutine or clock of its own, so tests can drive it step by step.
package outbox

import (
	"slices"
	"sync"

	"raftlist/fsm/entry"
)

const (
	// maxBatchBytes can be passed only by a batch's first run or put-back. However large
	// that is, reservedBytes are left for others, so small commands do not queue behind large ones.
	maxBatchBytes = 2 << 20
	reservedBytes = 256 << 10
	// After heavyReplyBytes, the next batch may well reach the machine's limit on replies.
	heavyReplyBytes = 16 << 20
	// Fewer sessions than minExpected are not worth waiting for.
	minExpected = 4
)

// Outbox is safe for concurrent use.
type Outbox struct {
	profile entry.Profile
	ready   chan struct{}

	mu      sync.Mutex
	cluster uint64
	// last is the newest batch made.
	last entry.BatchID
	// inFlight has those whose outcomes are unknown, the oldest first.
	inFlight            []*sentBatch
	flightBytes, window int
	wreckage            *wreckage

	clock  holdClock
	health func() Health
	// replyBytes is the size of the last batch's replies.
	replyBytes int
	// expected is how many sessions are likely to want a place in the next batch.
	expected int

	// What the next batch carries. It is sent even if empty when woken is set.
	queue    []*Session
	cancels  []entry.Cancel
	putBacks []entry.Ops
	report   entry.Ops
	woken    bool

	parked map[uint64]*Session
	polls  polls
}

// New returns the outbox for one start of a node. Its first batch is ready at
// once: it tells the cluster that the clients of earlier starts are gone.
func New(node, boot uint64, profile entry.Profile) *Outbox {
	o := &Outbox{profile: profile, ready: make(chan struct{}, 1), last: entry.BatchID{Node: node, Boot: boot},
		woken: true, parked: map[uint64]*Session{}, polls: newPolls()}
	o.signal()
	return o
}

// SetCluster gives the cluster's id. It must be called before Next.
func (o *Outbox) SetCluster(id uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cluster = id
}

// Report has the next batch carry ops of the node's own, in place of any that are still unsent.
// They go as put-backs do: ahead of all commands, exactly once, and with no reply.
func (o *Outbox) Report(ops entry.Ops) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.report, o.woken = ops, true
	o.signal()
}

// Ready receives when Next may have a batch.
func (o *Outbox) Ready() <-chan struct{} { return o.ready }

func (o *Outbox) hasWork() bool {
	return o.woken || len(o.queue) > 0 || len(o.cancels) > 0 || len(o.putBacks) > 0
}

func (o *Outbox) signal() {
	if o.hasRoom() && o.hasWork() {
		select {
		case o.ready <- struct{}{}:
		default:
		}
	}
}

// Expected returns how many sessions a ready batch should have, if many that the last one answered have yet to submit again. Otherwise it is 0.
func (o *Outbox) Expected() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.hasRoom() && len(o.queue) > 0 && len(o.queue) < o.expected && o.expected >= minExpected {
		return o.expected
	}
	return 0
}

// Next closes a batch and returns it encoded, or nil if there is nothing to send or
// no room in the window. From here on its commands may run, so call it only with a way to send.
func (o *Outbox) Next() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.next()
}

// NextAlong is Next for a leader that is making an entry anyway. It also
// returns an empty batch if that would let the entry serve this node's waiters.
func (o *Outbox) NextAlong() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.woken = o.woken || o.hasRoom() && len(o.parked) > 0
	return o.next()
}

func (o *Outbox) next() []byte {
	if !o.hasRoom() || !o.hasWork() {
		return nil
	}
	o.last.Seq++
	batch := entry.Batch{ID: o.last, Ahead: len(o.inFlight), Cancels: o.polls.appendCancels(o.cancels), PutBacks: o.report}
	if o.last.Seq == 1 {
		batch.Profile, batch.Cluster = &o.profile, o.cluster
	}
	o.cancels, o.report, o.woken = nil, nil, false

	size := 0
	fits := func(ops entry.Ops) bool {
		switch {
		case size == 0:
			size = min(len(ops), maxBatchBytes-reservedBytes)
		case size+len(ops) > maxBatchBytes:
			return false
		default:
			size += len(ops)
		}
		return true
	}
	for ; len(o.putBacks) > 0 && fits(o.putBacks[0]); o.putBacks = o.putBacks[1:] {
		batch.PutBacks = append(batch.PutBacks, o.putBacks[0]...)
		o.putBacks[0] = nil
	}
	sessions := make([]*Session, 0, len(o.queue))
	o.queue = slices.DeleteFunc(o.queue, func(s *Session) bool {
		if len(o.putBacks) > 0 || !fits(s.ops) {
			// It waits for its turn, not for a majority, so its hold time starts again.
			s.deadline = o.clock.deadline()
			return false
		}
		sessions = append(sessions, s)
		return true
	})
	if o.replyBytes >= heavyReplyBytes {
		sessions = lightFirst(sessions)
	}
	f := newSentBatch(batch, sessions)
	o.inFlight, o.flightBytes = append(o.inFlight, f), o.flightBytes+len(f.encoded)
	o.signal() // Not everything may have fitted.
	return f.encoded
}

// lightFirst keeps sessions with small replies from being cut off, again and again, behind those with large ones.
func lightFirst(sessions []*Session) []*Session {
	heavy := slices.DeleteFunc(slices.Clone(sessions), func(s *Session) bool { return s.light })
	return append(slices.DeleteFunc(sessions, func(s *Session) bool { return !s.light }), heavy...)
}

func (o *Outbox) dequeue(n int) {
	kept := copy(o.queue, o.queue[n:])
	clear(o.queue[kept:])
	o.queue = o.queue[:kept]
}

// Idle reports whether there is nothing left to send or to hear back.
func (o *Outbox) Idle() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.idle()
}

func (o *Outbox) idle() bool { return len(o.inFlight) == 0 && !o.hasWork() }

// Wake asks for a batch after the given one. It does nothing if one was made already.
func (o *Outbox) Wake(after entry.BatchID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.last == after {
		o.woken = true
		o.signal()
	}
}
