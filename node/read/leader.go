package read

import (
	"context"
	"sync"
	"sync/atomic"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/node/link"
)

// So many replies, or so much searching, end a round of reads. The rest go through the log, where clients take turns.
const (
	maxRoundReplyBytes = 4 << 20
	maxRoundSteps      = 2 << 20
	// A follower's read with a reply past maxForwardedReplyBytes goes through the log, and that node renders it itself.
	maxForwardedReplyBytes = 32 << 20
)

// Log is what this node knows of Raft's log.
type Log interface {
	CurrentTerm() uint64
	CommitIndex() uint64
	// PromisedIndex is the last entry of a term that a follower may take for committed before this node does.
	PromisedIndex(term uint64) uint64
}

// Voters knows which members vote.
type Voters interface {
	IsMajority(nodes []uint64) bool
}

// Followers are the links to this node.
type Followers interface {
	Broadcast(kind byte, payload []byte) (reached []uint64)
}

// Leader answers reads while its node leads. It uses no lease and no clock:
//
//   - A quorum was still in this term after the reads arrived, so no later leader
//     had been elected by then. A follower that sends reads confirms the term in sending them.
//   - An entry of this term has been applied, so the state has all that earlier leaders committed.
//   - The state has all that is committed now, which a follower may already have answered from.
//   - It also has all that followers could commit by themselves when the reads arrived. The reads wait for that.
type Leader struct {
	self      uint64
	log       Log
	voters    Voters
	followers Followers
	replica   Replica
	// term is 0 while the node does not lead.
	term atomic.Uint64

	mu sync.Mutex
	// probes counts them. No number is used twice: the answer to one probe says nothing of reads that came after it.
	probes uint64
	checks map[link.ProbeID]*quorumCheck
}

// NewLeader returns the one Leader of a node, which does not lead yet.
func NewLeader(self uint64, log Log, voters Voters, followers Followers, replica Replica) *Leader {
	return &Leader{self: self, log: log, voters: voters, followers: followers, replica: replica, checks: map[link.ProbeID]*quorumCheck{}}
}

// Lead answers followers in a term, until Resign. It returns the source for the node's own reads.
func (l *Leader) Lead(term uint64) Source {
	l.term.Store(term)
	return &ownReads{leader: l, term: term}
}

// Resign sends followers' reads to the log.
func (l *Leader) Resign() { l.term.Store(0) }

// quorumCheck finds out whether a quorum is still in a term. Its zero value has failed.
type quorumCheck struct {
	// probe.Seq is 0 unless a probe was needed.
	probe link.ProbeID
	// decided is closed when a probe succeeds. It is nil if there is nothing to wait for.
	decided chan struct{}
	// promised is the entry that the reads must see.
	promised uint64

	// The leader's lock guards these while the probe is out.
	confirmed []uint64
	passed    bool
}

// check begins a check for reads that asker had before it confirmed the term.
func (l *Leader) check(c *quorumCheck, term, asker uint64) {
	*c = quorumCheck{probe: link.ProbeID{Term: term}, promised: l.log.PromisedIndex(term), confirmed: []uint64{l.self, asker}}
	if c.passed = l.voters.IsMajority(c.confirmed); c.passed {
		return
	}
	c.decided = make(chan struct{})
	l.mu.Lock()
	l.probes++
	c.probe.Seq = l.probes
	l.checks[c.probe] = c
	l.mu.Unlock()
	if reached := l.followers.Broadcast(link.Probe, link.EncodeID(c.probe)); !l.voters.IsMajority(append(reached, l.self, asker)) {
		l.withdraw(c)
		c.decided = nil
	}
}

// Confirmed takes a follower's answer to a probe.
func (l *Leader) Confirmed(node uint64, probe link.ProbeID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c := l.checks[probe]; c != nil && !c.passed {
		c.confirmed = append(c.confirmed, node)
		if c.passed = l.voters.IsMajority(c.confirmed); c.passed {
			close(c.decided)
		}
	}
}

func (l *Leader) withdraw(c *quorumCheck) {
	if c.probe.Seq != 0 {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.checks, c.probe)
	}
}

func (l *Leader) awaitsEntry(c *quorumCheck) bool { return c.promised > l.replica.Summary().Index }

// answer ends a check, and runs the reads if that is safe. It returns an outcome for each run, or for none.
func (l *Leader) answer(ctx context.Context, c *quorumCheck, runs []entry.Run, out *reply.Writer) []entry.RunOutcome {
	if l.withdraw(c); !c.passed {
		return nil
	}
	if l.awaitsEntry(c) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	state, ok := l.replica.LockAfter(ctx, c.promised)
	if !ok {
		return nil
	}
	defer state.Unlock()
	m, term := state.Machine, c.probe.Term
	if state.Term != term || m.Index() < l.log.CommitIndex() || l.log.CurrentTerm() != term {
		return nil
	}
	// Whatever a timer that is due would change has to go through the log first.
	now := state.Now()
	if next := m.NextTimers(); next.Wall <= now.Wall || next.Cluster <= now.Cluster {
		return nil
	}
	outcomes := make([]entry.RunOutcome, len(runs))
	for i, spent := 0, 0; i < len(runs) && out.Size() < maxRoundReplyBytes && spent < maxRoundSteps; i++ {
		start := out.Mark()
		done, steps := m.ReadLocally(runs[i].Ops, now, out)
		if out.Discard {
			break
		}
		outcomes[i].Done, spent = done, spent+steps
		outcomes[i].Replies, outcomes[i].Tail = fsm.RepliesSince(out, start)
	}
	return outcomes
}
