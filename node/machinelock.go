package node

import (
	"context"
	"sync"
	"sync/atomic"
)

// machineLock guards the state machine, which one command can keep for seconds.
type machineLock struct {
	mu sync.Mutex
	// turn goes up when the lock is taken and when it is released, so it is odd while held.
	turn atomic.Uint64
}

func (l *machineLock) Lock() {
	l.mu.Lock()
	l.turn.Add(1)
}

func (l *machineLock) Unlock() {
	l.turn.Add(1)
	l.mu.Unlock()
}

// lockWithin gives up when ctx ends.
func (l *machineLock) lockWithin(ctx context.Context) bool {
	if l.mu.TryLock() {
		l.turn.Add(1)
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

// holder tells the present turn from all others. It is 0 while the lock is free.
func (l *machineLock) holder() uint64 {
	turn := l.turn.Load()
	return turn * (turn % 2)
}
