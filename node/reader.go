package node

import (
	"context"
	"slices"
	"sync"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/node/consensus"
)

// So many replies, or so much searching, end a round of reads. The rest go through the log, where clients take turns.
const (
	maxRoundReplyBytes = 4 << 20
	maxRoundSteps      = 2 << 20
	// A follower's read with a reply past maxForwardedReplyBytes goes through the log, and that node renders it itself.
	maxForwardedReplyBytes = 32 << 20
)

// reader answers reads on the leader without the log, during one term. It uses no lease and no clock:
//
//   - A majority of voters was still in this term after the reads arrived, so no later leader
//     had been elected by then. A follower that sends reads vouches for itself in sending them.
//   - An entry of this term has been applied, so the state has all that earlier leaders committed.
//   - The state has all that is committed now, which a follower may already have answered from.
type reader struct {
	member  *consensus.Module
	replica *replica
	term    uint64

	mu     sync.Mutex
	probes map[uint64]chan<- uint64
}

func newReader(member *consensus.Module, r *replica, term uint64) *reader {
	return &reader{member: member, replica: r, term: term, probes: map[uint64]chan<- uint64{}}
}

// answerOwn answers this node's reads.
func (r *reader) answerOwn(ctx context.Context, runs []entry.Run) []entry.RunOutcome {
	return r.answer(ctx, runs, r.replica.self)
}

// answer takes reads, and the node that vouched for the term once they had arrived.
func (r *reader) answer(ctx context.Context, runs []entry.Run, asker uint64) []entry.RunOutcome {
	if vouching := []uint64{r.replica.self, asker}; !r.member.IsMajority(vouching) && !r.probe(ctx, vouching) {
		return nil
	}
	var out reply.Writer
	if asker != r.replica.self {
		out.Ceiling = maxForwardedReplyBytes
	}
	return r.read(ctx, runs, &out)
}

// probe asks the followers for their terms until a majority has vouched.
func (r *reader) probe(ctx context.Context, vouching []uint64) bool {
	// Room for any cluster; an answer that finds none is only missed.
	answers, id := make(chan uint64, 16), r.replica.followers.probes.Add(1)
	r.locked(func() { r.probes[id] = answers })
	defer r.locked(func() { delete(r.probes, id) })
	if asked := r.replica.followers.broadcast(probeMessage, encodeFixed(vouch{Term: r.term, Round: id})); !r.member.IsMajority(append(asked, vouching...)) {
		return false
	}
	timeout := time.NewTimer(queryTimeout)
	defer timeout.Stop()
	for !r.member.IsMajority(vouching) {
		select {
		case node := <-answers:
			vouching = append(slices.Clip(vouching), node)
		case <-timeout.C:
			return false
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (r *reader) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// vouched takes a follower's answer to a probe.
func (r *reader) vouched(node uint64, v vouch) {
	r.locked(func() {
		if v.Term == r.term {
			select {
			case r.probes[v.Round] <- node:
			default:
			}
		}
	})
}

func (r *reader) read(ctx context.Context, runs []entry.Run, out *reply.Writer) (outcomes []entry.RunOutcome) {
	r.replica.readWithin(ctx, func(m *fsm.Machine) {
		// Whatever a timer that is due would change has to go through the log first.
		now, next, raft := r.replica.nowLocked(), m.NextTimers(), r.member.Raft
		if r.replica.appliedTerm != r.term || m.Index() < raft.CommitIndex() || raft.CurrentTerm() != r.term ||
			next.Wall <= now.Wall || next.Cluster <= now.Cluster {
			return
		}
		outcomes = make([]entry.RunOutcome, len(runs))
		for i, spent := 0, 0; i < len(runs) && out.Size() < maxRoundReplyBytes && spent < maxRoundSteps; i++ {
			start := out.Mark()
			done, steps := m.ReadLocally(runs[i].Ops, now, out)
			if out.Discard {
				return
			}
			outcomes[i].Done, spent = done, spent+steps
			outcomes[i].Replies, outcomes[i].Tail = fsm.RepliesSince(out, start)
		}
	})
	return outcomes
}
