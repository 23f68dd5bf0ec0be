package hraft

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"
)

// An entry of the current term is committed once a majority has it on disk. With up to three voters, the leader and
// one follower are a majority. So a follower that hears of the leader's sync need not wait a round trip to learn of the commit.

// Stored says that a leader has an entry of its own term on disk, and all before it.
type Stored struct{ Term, Index uint64 }

// promises are a leader's announcements of what it has on disk.
type promises struct {
	// last is set before it is announced, since a follower may then answer clients from that entry.
	last     atomic.Pointer[Stored]
	listener atomic.Pointer[func(Stored)]
}

// Promise has a leader call tell for each command that it has synced, while entries overlap. tell must not wait.
// It may pass that on to each follower that makes a majority with this node. Nil ends the calls.
func (i *Instance) Promise(tell func(Stored)) {
	if tell == nil {
		i.promises.listener.Store(nil)
	} else {
		i.promises.listener.Store(&tell)
	}
}

// PromisedIndex returns the last index that a follower may take for committed, before this node does.
func (i *Instance) PromisedIndex(term uint64) uint64 {
	if last := i.promises.last.Load(); last != nil && last.Term == term {
		return last.Index
	}
	return 0
}

func (p *promises) synced(stored Stored) {
	if tell := p.listener.Load(); tell != nil {
		p.last.Store(&stored)
		(*tell)(stored)
	}
}

// earlyCommits has a follower commit what both it and its leader have on disk.
type earlyCommits struct {
	raft.LogStore
	changed chan struct{}

	mu          sync.Mutex
	leader      raft.ServerID
	own, theirs Stored
}

// StoreLogs implements raft.LogStore.
func (e *earlyCommits) StoreLogs(entries []*raft.Log) error {
	err := e.LogStore.StoreLogs(entries)
	if err == nil && len(entries) > 0 {
		last := entries[len(entries)-1]
		e.update(func() { e.own = Stored{last.Term, last.Index} })
	}
	return err
}

// LeaderStored takes a leader's promise.
func (i *Instance) LeaderStored(leader uint64, stored Stored) {
	e := i.early
	e.update(func() { e.leader, e.theirs = ServerID(leader), stored })
}

func (e *earlyCommits) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	before := e.shared()
	if change(); e.shared().Index > before.Index {
		signal(e.changed)
	}
}

// shared is the last entry that both have. Two logs with entries of one term agree up to the lower of them.
func (e *earlyCommits) shared() Stored {
	if e.own.Term != e.theirs.Term {
		return Stored{}
	}
	return Stored{e.own.Term, min(e.own.Index, e.theirs.Index)}
}

// run hands Raft the empty append that the leader will send later. Raft checks it as it would that
// one: it has no effect if this node has since seen a later term, in which it might have voted.
func (e *earlyCommits) run(ctx context.Context, in *inbound) {
	for {
		select {
		case <-e.changed:
		case <-ctx.Done():
			return
		}
		e.mu.Lock()
		leader, shared := e.leader, e.shared()
		e.mu.Unlock()
		if address, follows := in.state.addressOfLeader(leader, shared.Term); follows && shared.Index > in.state.commitIndex() {
			header := raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax, ID: []byte(leader), Addr: []byte(address)}
			_ = in.enter(unanswered(&raft.AppendEntriesRequest{RPCHeader: header, Term: shared.Term, // Fails only at the end.
				PrevLogEntry: shared.Index, PrevLogTerm: shared.Term, LeaderCommitIndex: shared.Index}))
		}
	}
}
