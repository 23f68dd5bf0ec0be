package replica

import (
	"context"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/entry"
)

// State is the replica between two entries, for reading only. It is valid until Unlock.
type State struct {
	Machine *fsm.Machine
	// Term is that of the last entry applied.
	Term uint64
	// Announced counts the entries whose messages subscribers on other nodes had to wait for.
	Announced uint64

	replica *Replica
}

// Lock waits for as long as a slow command takes.
func (r *Replica) Lock() State {
	r.mu.Lock()
	return r.state()
}

// LockWithin is Lock, unless ctx ends first.
func (r *Replica) LockWithin(ctx context.Context) (_ State, ok bool) {
	return r.LockAfter(ctx, 0)
}

// LockAfter is LockWithin, once the entry at an index is applied.
func (r *Replica) LockAfter(ctx context.Context, index uint64) (_ State, ok bool) {
	for r.mu.lockWithin(ctx) {
		if r.machine.Index() >= index {
			return r.state(), true
		}
		if r.applied == nil {
			r.applied = make(chan struct{})
		}
		applied := r.applied
		r.mu.Unlock()
		select {
		case <-applied:
		case <-ctx.Done():
			return State{}, false
		}
	}
	return State{}, false
}

func (r *Replica) state() State { return State{r.machine, r.appliedTerm, r.announced, r} }

// Unlock lets entries be applied again.
func (s State) Unlock() {
	s.replica.activity.collect(s.Machine)
	s.replica.mu.Unlock()
}

// Snapshot returns a state that can be read after Unlock, blocks and all, until release is called.
func (s State) Snapshot() (_ *fsm.Snapshot, release func()) {
	return s.Machine.Snapshot(), s.replica.config.Blocks.Hold()
}

// Now returns the time to put in an entry, or to read at.
func (s State) Now() entry.Time {
	return entry.Time{Wall: s.replica.WallClock().UnixMilli(), Cluster: s.replica.clock.at(time.Now())}
}

// WallClock returns the node's Unix time.
func (r *Replica) WallClock() time.Time { return r.config.WallClock() }

// Work tells what a replica is doing at one moment from all else that it does. It is zero while it does nothing.
type Work struct{ locked, effecting uint64 }

// Work never waits.
func (r *Replica) Work() Work { return Work{r.mu.held.current(), r.effecting.current()} }

// Continues reports whether something that was under way earlier still is.
func (w Work) Continues(earlier Work) bool {
	return w.locked != 0 && w.locked == earlier.locked || w.effecting != 0 && w.effecting == earlier.effecting
}
