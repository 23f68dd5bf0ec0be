package hraft

import (
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"
)

// View is what a node knows of the leadership at one moment.
type View struct {
	Leader        uint64 // 0 if unknown
	LeaderAddress string
	Term          uint64
	Leading       bool
	Changed       <-chan struct{} // closed when any of the above changes
}

// views publishes each change from inside Raft's own goroutine, so that none is
// missed and none is seen half made.
type views struct {
	current atomic.Pointer[View]

	mu      sync.Mutex
	changed chan struct{}
	raft    *raft.Raft
	node    uint64
	term    uint64
}

func newViews() *views {
	v := &views{changed: make(chan struct{})}
	v.current.Store(&View{Changed: v.changed})
	return v
}

func (v *views) follow(r *raft.Raft, node uint64) {
	v.mu.Lock()
	v.raft, v.node = r, node
	v.mu.Unlock()
	// An observer's filter runs in step with Raft; its channel would lag or drop.
	r.RegisterObserver(raft.NewObserver(nil, false, func(*raft.Observation) bool {
		v.refresh(0)
		return false
	}))
	v.refresh(0)
}

// refresh takes a term that Raft has saved but may not show yet.
func (v *views) refresh(savedTerm uint64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.term = max(v.term, savedTerm)
	if v.raft == nil {
		return
	}
	next := View{Term: v.term, Changed: v.changed}
	if state := v.raft.State(); state != raft.Shutdown {
		address, id := v.raft.LeaderWithID()
		next.Leader, next.LeaderAddress = NodeID(id), string(address)
		next.Leading = state == raft.Leader && next.Leader == v.node
	}
	if next == *v.current.Load() {
		return
	}
	previous := v.changed
	v.changed = make(chan struct{})
	next.Changed = v.changed
	v.current.Store(&next)
	close(previous)
}

// termWatcher sees changes of term, which Raft tells no observer about.
type termWatcher struct {
	raft.StableStore
	views *views
}

func (w termWatcher) SetUint64(key []byte, value uint64) error {
	err := w.StableStore.SetUint64(key, value)
	if err == nil && string(key) == currentTermKey {
		w.views.refresh(value)
	}
	return err
}
