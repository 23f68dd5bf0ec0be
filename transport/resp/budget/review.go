package budget

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"
)

const (
	reviewInterval = 50 * time.Millisecond
	// While memory is plentiful, reviews rest for this long, or until a connection needs them.
	reviewRest = 450 * time.Millisecond
)

// A client has stalled if it has moved less than PaceBytes in StalledReviews.
// Reviews stand in for time, so that a pause of this process is not held against anyone.
const (
	PaceBytes      = 256 << 10
	StalledReviews = 20
)

// schedule lets connections ask for a review and wait for it.
type schedule struct {
	needed chan struct{}

	mu   sync.Mutex
	done chan struct{}
}

// wake ends a rest.
func (s *schedule) wake() {
	select {
	case s.needed <- struct{}{}:
	default:
	}
}

func (s *schedule) next() <-chan struct{} {
	defer s.wake()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done == nil {
		s.done = make(chan struct{})
	}
	return s.done
}

func (s *schedule) finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done != nil {
		close(s.done)
		s.done = nil
	}
}

// AwaitReview returns after the next review, or when ctx ends.
func (b *Budget) AwaitReview(ctx context.Context) {
	select {
	case <-b.reviews.next():
	case <-ctx.Done():
	}
}

// Run reviews the accounts of the open connections until ctx ends.
func (b *Budget) Run(ctx context.Context, accounts func() []*Account) {
	ticker := time.NewTicker(reviewInterval)
	defer ticker.Stop()
	for r := (reviewer{budget: b, accounts: accounts}); ; {
		select {
		case <-ticker.C:
			r.review()
			b.reviews.finish()
		case <-ctx.Done():
			return
		}
		if !b.crowded() && !b.commands.awaited() {
			ticker.Reset(reviewRest)
			select {
			case <-ticker.C:
			case <-b.reviews.needed:
			case <-ctx.Done():
			}
			ticker.Reset(reviewInterval)
		}
	}
}

type reviewer struct {
	budget   *Budget
	accounts func() []*Account
	// overflows counts the latest reviews in a row that found an overflow.
	overflows int
}

// holder is a connection that has memory tied up by its client.
type holder struct {
	*Account
	claimed, unsent int64
}

func (h holder) stalled() bool { return h.misses >= StalledReviews }

// review does nothing unless memory is short. Then it evicts stalled clients, largest first.
func (r *reviewer) review() {
	b, awaited := r.budget, r.budget.commands.awaited()
	var holders []holder
	if awaited || b.crowded() {
		holders = r.holders()
	}
	exempt := largestReader(holders)
	b.exempt.Store(exempt.unsent)
	if r.overflows++; !b.overflowing() {
		r.overflows = 0
	}
	for _, h := range holders {
		stalled := h.stalled()
		// An overflow holds up innocent clients, so patience is shorter, and in the end even a moving client must go.
		overdue := h != exempt && b.overflowing() && (h.misses >= StalledReviews/4 || r.overflows >= StalledReviews)
		if h.claimed > 0 && awaited && stalled || h.unsent > 0 && (b.crowded() && stalled || overdue) {
			h.client.Evict("closed a client connection that was slow to send its commands or read its replies while memory for clients ran short",
				slog.Int64("command_bytes", h.claimed), slog.Int64("reply_bytes", h.unsent))
		}
	}
}

// holders notes every client's pace, and returns those that hold memory, largest first.
func (r *reviewer) holders() (holders []holder) {
	for _, a := range r.accounts() {
		h := holder{a, a.Pinned(), int64(a.client.Unsent())}
		moved := a.received.Load() + a.client.Drained()
		if a.misses++; h.claimed+h.unsent == 0 || moved-a.moved >= PaceBytes {
			a.moved, a.misses = moved, 0
		}
		if h.claimed+h.unsent > 0 {
			holders = append(holders, h)
		}
	}
	slices.SortFunc(holders, func(a, b holder) int { return cmp.Compare(b.claimed+b.unsent, a.claimed+a.unsent) })
	return holders
}

// largestReader picks the first of the holders that are reading a very large reply, if there is any.
func largestReader(holders []holder) holder {
	for _, h := range holders {
		if h.unsent > h.maxUnsent.Load() && !h.stalled() {
			return h
		}
	}
	return holder{}
}
