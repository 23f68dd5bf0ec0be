package route

import (
	"raftlist/node/replica"
	"raftlist/node/write/outbox"
)

// HasQuorum reports whether this node has a working way to a majority: it leads, which Raft lets it do
// only while most voters answer, or it hears from a leader and has a link to it. It takes
// no lock that the machine holds, and notices a silent failure within about half a second.
func (r *Router) HasQuorum() bool {
	return r.config.Consensus.View().Leading || r.config.Consensus.HearsLeader() && r.config.Reader.Connected()
}

// watchHealth returns what the outbox asks at each tick, to tell a slow cluster from a lost one.
func (r *Router) watchHealth() func() outbox.Health {
	var work replica.Work
	var index uint64
	return func() outbox.Health {
		workBefore, indexBefore := work, index
		switch work, index = r.config.Replica.Work(), r.config.Replica.Summary().Index; {
		case !r.HasQuorum():
			return outbox.NoQuorum
		// A new leader may have a long log to apply first. A follower's progress says nothing of its own batch.
		case work.Continues(workBefore), r.config.Replica.Restoring(), index != indexBefore && r.config.Consensus.View().Leading:
			return outbox.Busy
		}
		return outbox.HasQuorum
	}
}
