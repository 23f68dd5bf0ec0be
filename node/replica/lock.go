package replica

import (
	"context"
	"sync"
	"sync/atomic"
)

// turns numbers the turns of an activity that never overlaps itself. The count is odd during one.
type turns struct{ count atomic.Uint64 }

func (t *turns) begin() { t.count.Add(1) }
func (t *turns) end()   { t.count.Add(1) }

// current is 0 between turns.
func (t *turns) current() uint64 {
	count := t.count.Load()
	return count * (count % 2)
}

// machineLock guards the state machine, which one command can keep for seconds.
type machineLock struct {
	mu   sync.Mutex
	held turns
}

func (l *machineLock) Lock() {
	l.mu.Lock()
	l.held.begin()
}

func (l *machineLock) Unlock() {
	l.held.end()
	l.mu.Unlock()
}

// lockWithin gives up when ctx ends.
func (l *machineLock) lockWithin(ctx context.Context) bool {
	if l.mu.TryLock() {
		l.held.begin()
		return true
	}
	locked := make(chan struct{})
	go func() {
		l.Lock()
		select {
		case locked <- struct{}{}:
		case <-ctx.Done():
			l.Unlock()
		}
	}()
	select {
	case <-locked:
		return true
	case <-ctx.Done():
		return false
	}
}
