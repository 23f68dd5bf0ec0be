package hraft

import (
	"slices"
	"sync/atomic"

	"github.com/hashicorp/raft"
)

// pacedMachine keeps a follower that is catching up from storing entries faster than it applies them. Raft would
// queue thousands in memory and count them as applied, so the follower would seem to have caught up long before it has.
type pacedMachine struct {
	raft.ConfigurationStore
	applied atomic.Uint64
	awaited atomic.Pointer[awaitedEntry]
}

type awaitedEntry struct {
	index   uint64
	applied chan struct{}
}

// Apply implements raft.FSM.
func (m *pacedMachine) Apply(entry *raft.Log) any {
	result := m.ConfigurationStore.Apply(entry)
	m.applied.Store(entry.Index)
	m.wake()
	return result
}

func (m *pacedMachine) wake() {
	if a := m.awaited.Load(); a != nil && a.index <= m.applied.Load() && m.awaited.CompareAndSwap(a, nil) {
		close(a.applied)
	}
}

// backlog tells inbound which answers to hold back: only that to a full append
// of committed entries, for which no client waits, until the machine has reached it.
func (m *pacedMachine) backlog(request *raft.AppendEntriesRequest) <-chan struct{} {
	entries := request.Entries
	if !isFull(entries) || request.LeaderCommitIndex < entries[len(entries)-1].Index {
		return nil
	}
	first := slices.IndexFunc(entries, func(entry *raft.Log) bool { return entry.Type == raft.LogCommand })
	if first < 0 || entries[0].Index <= m.applied.Load()+1 {
		return nil
	}
	a := &awaitedEntry{entries[first].Index, make(chan struct{})}
	m.awaited.Store(a)
	m.wake()
	return a.applied
}
