package sentinel

import (
	"maps"
	"sync"
	"time"
)

// recent is a set whose items lapse.
type recent[T comparable] struct {
	mu      sync.Mutex
	until   map[T]time.Time
	pruneAt time.Time
}

func (r *recent[T]) add(item T, life time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if r.until == nil {
		r.until = map[T]time.Time{}
	}
	if now.After(r.pruneAt) {
		maps.DeleteFunc(r.until, func(_ T, until time.Time) bool { return now.After(until) })
		r.pruneAt = now.Add(life)
	}
	r.until[item] = now.Add(life)
}

func (r *recent[T]) has(item T) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Now().Before(r.until[item])
}
