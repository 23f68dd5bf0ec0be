package node

import (
	"io"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/node/consensus"
	"raftlist/node/consensus/hraft"
	"raftlist/node/outbox"
	"raftlist/transport/resp/commands"
	"raftlist/transport/resp/session"
)

// frontend is the node as client connections see it.
type frontend struct {
	name, version string
	replica       *replica
	upgrade       *upgrade
	// member is nil until the node has found its cluster.
	member atomic.Pointer[consensus.Module]
}

// Open implements resp.Cluster.
func (f *frontend) Open(conn uint64) session.Session {
	return &clientSession{Session: f.replica.outbox.Open(conn), replica: f.replica}
}

// Status implements resp.Cluster.
func (f *frontend) Status() commands.Status {
	status := commands.Status{Name: f.name, Version: f.version, State: "follower"}
	var view hraft.View
	if member := f.member.Load(); member != nil {
		view = member.View()
		status.Term, status.Voters = view.Term, member.Voters()
		if state := member.Raft.State(); state != raft.Shutdown {
			status.State = strings.ToLower(state.String())
		}
	}
	shown := f.replica.figures()
	status.Leader, status.AppliedIndex, status.Data = shown.Member(view.Leader).Profile.Name, shown.Index, shown.Stats
	if view.Leading {
		status.Leader = f.name
	}
	return status
}

// Digest implements resp.Cluster.
func (f *frontend) Digest() (index, digest uint64) {
	var state *fsm.Snapshot
	f.replica.read(func(m *fsm.Machine) { state = m.Snapshot() })
	digest, _ = state.Encode(io.Discard) // Discard never fails.
	return state.Index, digest
}

type clientSession struct {
	*outbox.Session
	replica *replica
	queried chan session.Result
}

// Query implements session.Session.
func (s *clientSession) Query(ops entry.Ops) session.Result {
	if !s.Settled() {
		return session.Result{}
	}
	if s.queried == nil {
		s.queried = make(chan session.Result, 1)
	}
	return s.replica.queries.ask(ops, s.queried)
}

// ReadLocally implements session.Session. An idle follower applies late, and tools such as redis-cli --bigkeys
// ask for local reads by themselves. So while there is a leader, it answers until this node has what it acknowledged.
func (s *clientSession) ReadLocally(ops entry.Ops) (result session.Result) {
	s.replica.read(func(m *fsm.Machine) {
		if applied := m.Member(s.replica.self).Last; s.CaughtUp(applied) && (s.Follows(applied) || !s.replica.queries.served()) {
			var out reply.Writer
			result.Done, _ = m.ReadLocally(ops, s.replica.nowLocked(), &out)
			result.Replies, result.Tail = fsm.RepliesSince(&out, reply.Mark{})
		}
	})
	return result
}
