package console

import (
	"context"
	"sync"
	"time"
)

const (
	// After a census the surveyor rests so many times as long as that took. So it has at most
	// 1% of the node's time while a console is open, and 0.1% otherwise, however many keys there are.
	watchedRestFactor, idleRestFactor = 100, 1000
	watchedRest, idleRest             = 2 * time.Second, 10 * time.Second
	// Within a census it rests this much after each step. With nobody waiting for it, a census should not show in any client's speed.
	watchedStepRestFactor, idleStepRestFactor = 1, 50
	longestStepRest                           = 200 * time.Millisecond
	// A console counts as open this long after a request.
	watchTime = 10 * time.Second
	// Requests wait for a census until this long after it was demanded.
	censusPatience = 1500 * time.Millisecond
)

// surveyor decides when to take a census.
type surveyor struct {
	// take returns nil if it fails. It lists every queue only if someone is watching.
	take func(ctx context.Context, last *census, watched bool) *census
	wake chan struct{}

	mu     sync.Mutex
	latest *census
	// begun is when the latest census began. If demanded is later, the next is due at once.
	begun, demanded, watched time.Time
	// taken is closed when latest is replaced.
	taken chan struct{}
}

func newSurveyor(take func(context.Context, *census, bool) *census) *surveyor {
	return &surveyor{take: take, wake: make(chan struct{}, 1), taken: make(chan struct{})}
}

func (s *surveyor) run(ctx context.Context) {
	var last *census
	for ctx.Err() == nil {
		s.mu.Lock()
		begun, watched := time.Now(), s.isWatched()
		s.mu.Unlock()
		rest := watchedRest
		if taken := s.take(ctx, last, watched); taken != nil {
			s.publish(taken, begun)
			if last, rest = taken, max(idleRest, idleRestFactor*taken.work); watched {
				rest = max(watchedRest, watchedRestFactor*taken.work)
			}
		}
		select {
		case <-time.After(rest):
		case <-s.wake:
		case <-ctx.Done():
		}
	}
}

// isWatched needs the lock.
func (s *surveyor) isWatched() bool { return time.Since(s.watched) < watchTime }

// restAfterStep goes by whether a console is open now, so one that opens during a census soon has it.
func (s *surveyor) restAfterStep(took time.Duration) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isWatched() {
		return watchedStepRestFactor * took
	}
	return min(idleStepRestFactor*took, longestStepRest)
}

func (s *surveyor) publish(taken *census, begun time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.taken)
	s.latest, s.begun, s.taken = taken, begun, make(chan struct{})
}

// outdate asks for a census now.
func (s *surveyor) outdate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.demand()
}

func (s *surveyor) demand() {
	s.demanded = time.Now()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// current returns the census to show, or nil if there is none yet. A console that nobody sees makes do with the latest.
func (s *surveyor) current(ctx context.Context, seen bool) *census {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !seen {
		return s.latest
	}
	if !s.isWatched() {
		s.demand()
	}
	s.watched = time.Now()
	ctx, cancel := context.WithDeadline(ctx, s.demanded.Add(censusPatience))
	defer cancel()
	for s.begun.Before(s.demanded) && ctx.Err() == nil {
		taken := s.taken
		s.mu.Unlock()
		select {
		case <-taken:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	return s.latest
}
