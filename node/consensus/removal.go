package consensus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/hraft"
)

// removal asks the leader to take a member out.
type removal struct {
	Node uint64 `json:"node"`
}

func (m *membership) remove(ctx context.Context, node uint64) (changeReply, error) {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	if m.busy.Acquire(ctx, 1) != nil {
		return changeReply{}, errBusy
	}
	defer m.busy.Release(1)
	members := askMembers(ctx, m.raft, m.port, m.self)
	i := slices.IndexFunc(members, func(s MemberStatus) bool { return s.Node == node })
	if i < 0 {
		return changeReply{}, errors.New("it is no longer a member")
	}
	leaving, term := members[i], m.raft.CurrentTerm()
	if err := checkMajority(slices.Delete(members, i, i+1)); leaving.Voter && err != nil {
		return changeReply{}, err
	}
	id := hraft.ServerID(node)
	err := m.change(ctx, "removed a member on request", id, raft.ServerAddress(leaving.Address), func() raft.Future {
		return m.raft.RemoveServer(id, 0, changeTimeout)
	})
	if err != nil {
		return changeReply{}, unconfirmed(err)
	}
	if node == m.self {
		m.handOverAfterRemoval(ctx, leadership{node, leaving.Address, term})
	}
	return changeReply{Role: roleRemoved}, nil
}

// checkMajority fails unless the members that remain could elect a leader right now.
func checkMajority(remaining []MemberStatus) error {
	var count int
	var absent []string
	for _, member := range remaining {
		if !member.Voter {
			continue
		}
		if count++; member.Unreachable != nil {
			absent = append(absent, member.Address)
		}
	}
	if count == 0 {
		return errors.New("refused: it is the only voter; add another node first")
	}
	if reachable, needed := count-len(absent), count/2+1; reachable < needed {
		return fmt.Errorf("refused: the cluster would lose its majority: it would need %d of %d voters and can reach %d; first bring back or remove %s",
			needed, count, reachable, strings.Join(absent, ", "))
	}
	return nil
}

// handOverAfterRemoval has the best placed voter stand at once, after the leader has removed
// itself. If that fails, the voters soon notice the silence.
func (m *membership) handOverAfterRemoval(ctx context.Context, l leadership) {
	voters := votersOf(m.raft)
	candidates := voters.poll(ctx, m.port, m.self, l)
	if len(candidates) == 0 || slices.ContainsFunc(candidates, func(c candidate) bool { return c.Term > l.Term }) {
		return
	}
	successor := slices.MaxFunc(candidates, compareCandidates).node
	_ = m.raft.OrderElection(successor, voters[successor])
}

func unconfirmed(cause error) error {
	return fmt.Errorf("the removal is not confirmed (%w); see `raftlist member list`, and try again if the member is still there", cause)
}
