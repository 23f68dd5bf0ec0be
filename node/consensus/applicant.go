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

// applicant is a node's own side of membership: whenever it is not a voter at
// its present address, or hears from no leader, it asks where it stands.
type applicant struct {
	config     Config
	member     *Module
	admissions *admissions // for when this node leads
	self       peer.Caller
	admitted   bool
	target     uint64 // the index that ends this round of catching up
	roundBegan time.Time
}

func newApplicant(config Config, member *Module, admissions *admissions) *applicant {
	identity := config.Dir.Identity()
	return &applicant{
		config: config, member: member, admissions: admissions,
		self:     peer.Caller{Cluster: identity.Cluster, Node: identity.Node, Address: config.Address},
		admitted: slices.ContainsFunc(identity.Founders, func(m store.Member) bool { return m.ID == identity.Node }),
	}
}

func (a *applicant) run(ctx context.Context) {
	mark, err := readUint64(a.config.Dir.Stable(), admittedKey)
	a.admitted = a.admitted || mark != 0
	for err == nil {
		if err = a.settle(ctx); err == nil && !pause.For(ctx, recheckInterval) {
			return
		}
	}
	if ctx.Err() == nil {
		a.config.Fatal(err)
	}
}

// settle returns once the node is a voter under a leader, or cannot go on.
func (a *applicant) settle(ctx context.Context) error {
	for waiting := newWait(a.config.Logger, "waiting to take part in the cluster"); !a.settled(); {
		decided, obstacle := a.apply(ctx)
		switch {
		case obstacle != nil:
		case decided.Standing == standingRemoved:
			identity := a.config.Dir.Identity()
			identity.Removed = true
			return errors.Join(ErrRemoved, a.config.Dir.SaveIdentity(identity))
		default:
			obstacle = fmt.Errorf("catching up, at entry %d of %d", a.member.Raft.AppliedIndex(), decided.Commit)
			if err := a.noteProgress(decided); err != nil {
				return err
			}
		}
		if !waiting.again(ctx, obstacle) {
			return ctx.Err()
		}
	}
	return a.markAdmitted()
}

func (a *applicant) settled() bool {
	member, occupant := lookUp(a.member.Raft, hraft.ServerID(a.self.Node), raft.ServerAddress(a.self.Address))
	return member != nil && member == occupant && member.Suffrage == raft.Voter && a.member.View().Leader != 0
}

func (a *applicant) reachedTarget() bool {
	return a.target > 0 && a.member.Raft.AppliedIndex() >= a.target
}

func (a *applicant) noteProgress(decided decision) error {
	if a.target == 0 || a.reachedTarget() && time.Since(a.roundBegan) > catchUpRound {
		a.target, a.roundBegan = decided.Commit, time.Now()
	}
	// The node's addition is committed. Saving that before it asks to vote means
	// that no voter, once removed, can pass for a newcomer.
	return a.markAdmitted()
}

func (a *applicant) markAdmitted() error {
	if a.admitted {
		return nil
	}
	a.admitted = true
	return a.config.Dir.Stable().SetUint64([]byte(admittedKey), 1)
}

func (a *applicant) apply(ctx context.Context) (decision, error) {
	asked := application{Admitted: a.admitted, CaughtUp: a.reachedTarget() && time.Since(a.roundBegan) <= catchUpRound}
	if a.member.View().Leading {
		return a.admissions.decide(ctx, a.self, asked)
	}
	leader, err := a.findLeader(ctx)
	if err != nil {
		return decision{}, err
	}
	decided, err := call[decision](ctx, a.member.Port, leader, request{Application: &asked})
	if err != nil {
		err = fmt.Errorf("asking the leader at %s: %w", leader, err)
	}
	return decided, err
}

func (a *applicant) findLeader(ctx context.Context) (string, error) {
	if view := a.member.View(); view.Leader != 0 {
		return view.LeaderAddress, nil
	}
	reports := survey(ctx, a.member.Port, a.member.placesToLook(a.config))
	a.member.locate(a.self.Cluster, reports)
	var missing []string
	for _, r := range reports {
		if r.err != nil || r.Cluster != a.self.Cluster {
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
