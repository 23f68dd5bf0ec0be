package budget

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// modestBytes is the largest claim that may use the last quarter of the pool.
const modestBytes = 512 << 10

// pool shares out the memory for commands that are arriving, queued in a transaction or under way.
//
// Connections wait while they hold part of it, which alone would deadlock. So the one that has waited
// longest may overdraw until it has finished, and reviews disconnect holders whose clients stall.
type pool struct {
	limit int
	// contended says that a connection waits, or overdraws.
	contended atomic.Bool

	mu        sync.Mutex
	used      int
	waiting   []*request
	overdrawn *claim
}

// claim is one connection's part of the pool. Only its owner's calls change it.
type claim struct {
	bytes       int
	overdrawing atomic.Bool
}

type request struct {
	claim   *claim
	bytes   int
	granted chan struct{}
}

// fits keeps a quarter of the pool for modest claims, so that they do not queue behind huge ones.
func (p *pool) fits(c *claim, bytes int) bool {
	limit := p.limit
	if bytes > modestBytes {
		limit -= limit / 4
	}
	return p.used-c.bytes+bytes <= limit
}

func (p *pool) set(c *claim, bytes int) { p.used, c.bytes = p.used-c.bytes+bytes, bytes }

// try raises a claim if that needs no wait.
func (p *pool) try(c *claim, bytes int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.overdrawn != c && !p.fits(c, bytes) {
		return false
	}
	p.set(c, bytes)
	return true
}

// await raises a claim, unless ended is closed first.
func (p *pool) await(c *claim, bytes int, ended <-chan struct{}) bool {
	r := &request{c, bytes, make(chan struct{})}
	p.mu.Lock()
	p.waiting = append(p.waiting, r)
	p.grant()
	p.mu.Unlock()
	select {
	case <-r.granted:
		return true
	case <-ended:
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = slices.DeleteFunc(p.waiting, func(other *request) bool { return other == r })
	p.grant()
	return false
}

// lower gives back what a claim has above bytes.
func (p *pool) lower(c *claim, bytes int) {
	if bytes >= c.bytes {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.set(c, bytes); p.overdrawn == c && bytes == 0 {
		p.overdrawn = nil
		c.overdrawing.Store(false)
	}
	p.grant()
}

// grant serves the requests that fit, oldest first, and lets the oldest of the rest overdraw.
func (p *pool) grant() {
	p.waiting = slices.DeleteFunc(p.waiting, func(r *request) bool {
		if !p.fits(r.claim, r.bytes) {
			if p.overdrawn = cmp.Or(p.overdrawn, r.claim); p.overdrawn != r.claim {
				return false
			}
			r.claim.overdrawing.Store(true)
		}
		p.set(r.claim, r.bytes)
		close(r.granted)
		return true
	})
	p.contended.Store(p.overdrawn != nil || len(p.waiting) > 0)
}

// awaited reports whether a connection waits.
func (p *pool) awaited() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.waiting) > 0
}
