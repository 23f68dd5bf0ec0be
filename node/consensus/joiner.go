package consensus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/hraft"
	"raftlist/node/store"
	"raftlist/transport/pause"
	"raftlist/transport/peer"
)

const (
	// admittedKey marks a node that has been a member. It tells one that was
	// removed from one that is yet to be added.
	admittedKey = "Admitted"
	// A node has caught up when it reaches, within this time, what the leader had committed.
	catchUpRound    = 2 * time.Second
	recheckInterval = 500 * time.Millisecond
)

// joiner is a node's own side of membership: whenever it is not a voter at
// its present address, or hears from no leader, it asks the leader what its role is.
type joiner struct {
	config     Config
	raft       *hraft.Instance
	port       *peer.Port
	membership *membership // for when this node leads
	self       peer.Caller
	admitted   bool
	target     uint64 // the index that ends this round of catching up
	roundBegan time.Time
}

func newJoiner(config Config, r *hraft.Instance, port *peer.Port, membership *membership) *joiner {
	identity := config.Dir.Identity()
	return &joiner{
		config: config, raft: r, port: port, membership: membership,
		self:     peer.Caller{Cluster: identity.Cluster, Node: identity.Node, Address: config.Address},
		admitted: slices.ContainsFunc(identity.Founders, func(m store.Member) bool { return m.ID == identity.Node }),
	}
}

func (j *joiner) run(ctx context.Context) {
	mark, err := hraft.ReadUint64(j.config.Dir.Stable(), admittedKey)
	j.admitted = j.admitted || mark != 0
	for err == nil {
		if err = j.settle(ctx); err == nil && !pause.For(ctx, recheckInterval) {
			return
		}
	}
	if ctx.Err() == nil {
		j.config.Fatal(err)
	}
}

// settle returns once the node is a voter under a leader, or cannot go on.
func (j *joiner) settle(ctx context.Context) error {
	for waiting := newWait(j.config.Logger, "waiting to take part in the cluster"); !j.settled(); {
		decided, obstacle := j.askLeader(ctx)
		switch {
		case obstacle != nil:
		case decided.Role == roleRemoved:
			identity := j.config.Dir.Identity()
			identity.Removed = true
			return errors.Join(ErrRemoved, j.config.Dir.SaveIdentity(identity))
		default:
			obstacle = fmt.Errorf("catching up, at entry %d of %d", j.raft.AppliedIndex(), decided.Commit)
			if err := j.noteProgress(decided); err != nil {
				return err
			}
		}
		if !waiting.again(ctx, obstacle) {
			return ctx.Err()
		}
	}
	return j.markAdmitted()
}

func (j *joiner) settled() bool {
	member, occupant := lookUp(j.raft, hraft.ServerID(j.self.Node), raft.ServerAddress(j.self.Address))
	return member != nil && member == occupant && member.Suffrage == raft.Voter && j.raft.View().Leader != 0
}

func (j *joiner) reachedTarget() bool {
	return j.target > 0 && j.raft.AppliedIndex() >= j.target
}

func (j *joiner) noteProgress(decided changeReply) error {
	if j.target == 0 || j.reachedTarget() && time.Since(j.roundBegan) > catchUpRound {
		j.target, j.roundBegan = decided.Commit, time.Now()
	}
	// The node's addition is committed. Saving that before it asks to vote means
	// that no voter, once removed, can pass for a newcomer.
	return j.markAdmitted()
}

func (j *joiner) markAdmitted() error {
	if j.admitted {
		return nil
	}
	j.admitted = true
	return j.config.Dir.Stable().SetUint64([]byte(admittedKey), 1)
}

func (j *joiner) askLeader(ctx context.Context) (changeReply, error) {
	asked := joinRequest{Admitted: j.admitted, CaughtUp: j.reachedTarget() && time.Since(j.roundBegan) <= catchUpRound}
	if j.raft.View().Leading {
		return j.membership.decide(ctx, j.self, asked)
	}
	leader, err := j.findLeader(ctx)
	if err != nil {
		return changeReply{}, err
	}
	decided, err := call[changeReply](ctx, j.port, leader, request{Join: &asked})
	if err != nil {
		err = fmt.Errorf("asking the leader at %s: %w", leader, err)
	}
	return decided, err
}

func (j *joiner) findLeader(ctx context.Context) (string, error) {
	if view := j.raft.View(); view.Leader != 0 {
		return view.LeaderAddress, nil
	}
	reports := askAll(ctx, j.port, placesToLook(j.config, j.raft, j.port))
	j.locate(reports)
	var missing []string
	for _, r := range reports {
		if r.err != nil || r.Cluster != j.self.Cluster {
			missing = append(missing, r.asked)
		} else if r.Leader != "" && isWildcard(r.Leader) {
			return "", errUndialable(r.Leader)
		} else if r.Leader != "" {
			return r.Leader, nil
		}
	}
	reason := "no leader: most members must run, each with its data, and at its recorded address or one in --peers"
	if len(missing) > 0 {
		return "", fmt.Errorf("%s; no member answers at %v", reason, missing)
	}
	return "", errors.New(reason)
}

// locate has Raft dial members where they were found. It takes a leader to record a new address, and there
// is none while most members have moved. If a member and a copy of it both answer, the recorded one counts.
func (j *joiner) locate(reports []report) {
	for node, recorded := range addressesOf(j.raft) {
		var found string
		for _, r := range reports {
			if r.err != nil || r.Cluster != j.self.Cluster || r.Node != node {
				continue
			}
			if found = r.Address; r.asked == recorded {
				found = recorded
				break
			}
		}
		if found != "" && node != j.self.Node && !isWildcard(found) {
			j.port.Addresses.Redirect(node, found)
		}
	}
}
