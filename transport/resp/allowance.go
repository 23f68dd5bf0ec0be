package resp

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// allowance shares out the memory for commands that are arriving, queued in a transaction or under way.
//
// Connections wait while they hold part of it, which alone would deadlock. So the one that has waited
// longest may overdraw until it has finished, and the server disconnects holders whose clients stall.
type allowance struct {
	limit int
	// contended says that a connection waits, or overdraws.
	contended atomic.Bool

	mu        sync.Mutex
	used      int
	waiting   []*request
	overdrawn *claim
}

// claim is one connection's part of the allowance. Only its owner's calls change it.
type claim struct {
	bytes       int
	overdrawing atomic.Bool
}

type request struct {
	claim   *claim
	bytes   int
	granted chan struct{}
}

// fits keeps a quarter of the allowance for modest claims, so that they do not queue behind huge ones.
func (a *allowance) fits(c *claim, bytes int) bool {
	limit := a.limit
	if bytes > modestBytes {
		limit -= limit / 4
	}
	return a.used-c.bytes+bytes <= limit
}

func (a *allowance) set(c *claim, bytes int) { a.used, c.bytes = a.used-c.bytes+bytes, bytes }

// try raises a claim if that needs no wait.
func (a *allowance) try(c *claim, bytes int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.overdrawn != c && !a.fits(c, bytes) {
		return false
	}
	a.set(c, bytes)
	return true
}

// await raises a claim, unless ended is closed first.
func (a *allowance) await(c *claim, bytes int, ended <-chan struct{}) bool {
	r := &request{c, bytes, make(chan struct{})}
	a.mu.Lock()
	a.waiting = append(a.waiting, r)
	a.grant()
	a.mu.Unlock()
	select {
	case <-r.granted:
		return true
	case <-ended:
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.waiting = slices.DeleteFunc(a.waiting, func(other *request) bool { return other == r })
	a.grant()
	return false
}

// lower gives back what a claim has above bytes.
func (a *allowance) lower(c *claim, bytes int) {
	if bytes >= c.bytes {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.set(c, bytes); a.overdrawn == c && bytes == 0 {
		a.overdrawn = nil
		c.overdrawing.Store(false)
	}
	a.grant()
}

// grant serves the requests that fit, oldest first, and lets the oldest of the rest overdraw.
func (a *allowance) grant() {
	a.waiting = slices.DeleteFunc(a.waiting, func(r *request) bool {
		if !a.fits(r.claim, r.bytes) {
			if a.overdrawn = cmp.Or(a.overdrawn, r.claim); a.overdrawn != r.claim {
				return false
			}
			r.claim.overdrawing.Store(true)
		}
		a.set(r.claim, r.bytes)
		close(r.granted)
		return true
	})
	a.contended.Store(a.overdrawn != nil || len(a.waiting) > 0)
}

// awaited reports whether a connection waits.
func (a *allowance) awaited() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.waiting) > 0
}
