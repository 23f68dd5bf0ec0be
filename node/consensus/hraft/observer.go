package hraft

import "github.com/hashicorp/raft"

// Observer learns how far other nodes have certainly got. Its methods run on Raft's goroutines, and must not wait.
type Observer interface {
	// FollowerStored says that a node has acknowledged this leader's log up to an entry of the current term.
	FollowerStored(node, term, index uint64)
	// LeaderStored says that the leader of a term has its log on disk up to an index.
	LeaderStored(node, term, index uint64)
}

// observedTransport notes what followers acknowledge.
type observedTransport struct {
	fullTransport
	observer Observer
}

// AppendEntries implements raft.Transport. Entries of earlier terms do not count: a deposed leader may still be syncing one.
func (t observedTransport) AppendEntries(id raft.ServerID, address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	err := t.fullTransport.AppendEntries(id, address, request, response)
	if err == nil && response.Success && len(request.Entries) > 0 {
		if last := request.Entries[len(request.Entries)-1]; last.Term == request.Term {
			t.observer.FollowerStored(NodeID(id), last.Term, last.Index)
		}
	}
	return err
}

// observedLog notes what the leader has sent.
type observedLog struct {
	raft.LogStore
	observer Observer
	self     uint64
	views    *views
}

// StoreLogs implements raft.LogStore. A leader sends its newest entry while it still syncs that one, but no other.
func (l observedLog) StoreLogs(entries []*raft.Log) error {
	if view := l.views.current.Load(); len(entries) > 0 && view.Leader != 0 && view.Leader != l.self {
		if last := entries[len(entries)-1]; last.Term == view.Term {
			l.observer.LeaderStored(view.Leader, last.Term, last.Index-1)
		}
	}
	return l.LogStore.StoreLogs(entries)
}
