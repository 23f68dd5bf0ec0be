package node

import (
	"cmp"
	"context"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/types/queue"
	"raftlist/node/consensus"
	"raftlist/node/consensus/hraft"
	"raftlist/transport/pause"
)

// The roles of a member.
const (
	RoleLeader   = "leader"
	RoleFollower = "follower"
	RoleJoining  = "joining" // it has no vote until it has caught up
	RoleUnknown  = "unknown" // it cannot be reached
)

// MemberStatus is one member as seen from this node.
type MemberStatus struct {
	// Name is the peer address, and ClientAddress empty, until this node has applied the member's first batch.
	Name          string `json:"name"`
	ID            string `json:"id"`
	ClientAddress string `json:"client_address"`
	PeerAddress   string `json:"peer_address"`
	Role          string `json:"role"`
	Voter         bool   `json:"voter"`
	Reachable     bool   `json:"reachable"`
	Problem       string `json:"problem,omitempty"` // why it is not reachable
	AppliedIndex  uint64 `json:"applied_index"`
	// Supports is the newest cluster version that a reachable member can run.
	Supports entry.Version `json:"supported_version"`
	// Lag is how many entries a reachable member is behind the most advanced one.
	Lag uint64 `json:"lag"`
}

type memberStatus = MemberStatus

// members asks every member how it is, for at most a second. It returns none until the node has a cluster.
func (f *frontend) members(ctx context.Context) []memberStatus {
	members := []memberStatus{}
	member := f.member.Load()
	if member == nil {
		return members
	}
	seats := member.Members(ctx)
	var furthest uint64
	for _, seat := range seats {
		furthest = max(furthest, seat.Applied)
	}
	for _, seat := range seats {
		status := memberStatus{ID: string(hraft.ServerID(seat.Node)), PeerAddress: seat.Address, Role: roleOf(seat), Voter: seat.Voter}
		status.Name, status.ClientAddress = f.profileOf(seat)
		if seat.Unreachable != nil {
			status.Problem = seat.Unreachable.Error()
		} else {
			status.Reachable, status.AppliedIndex, status.Lag = true, seat.Applied, furthest-seat.Applied
			status.Supports = seat.Supports
		}
		members = append(members, status)
	}
	return members
}

func (f *frontend) profileOf(seat consensus.MemberStatus) (name, clientAddress string) {
	profile := f.replica.figures().Member(seat.Node).Profile
	name, clientAddress = cmp.Or(profile.Name, seat.Address), profile.Address
	if seat.Node == f.replica.self {
		name = f.name
	}
	return name, clientAddress
}

func (f *frontend) nameOf(seat consensus.MemberStatus) string {
	name, _ := f.profileOf(seat)
	return name
}

func roleOf(seat consensus.MemberStatus) string {
	switch {
	case seat.Unreachable != nil:
		return RoleUnknown
	case seat.Leading:
		return RoleLeader
	case seat.Voter:
		return RoleFollower
	}
	return RoleJoining
}

// QueueStatus is one queue in this node's copy of the data.
type QueueStatus struct {
	DB      int    `json:"db"`
	Name    string `json:"name"`
	Ready   int    `json:"ready"`
	Leased  int    `json:"leased"`
	Delayed int    `json:"delayed"`
	Held    int    `json:"held"`
	Dead    int    `json:"dead"`
	Waiting int    `json:"waiting"`
}

// ClusterStatus is the reply to RAFTLIST STATUS. Nothing in it needs a majority.
type ClusterStatus struct {
	Node   string `json:"node"`   // the name of the node that answers
	Leader string `json:"leader"` // a name, or empty
	Term   uint64 `json:"term"`
	// Version is the cluster's. ToUpgrade names the members that keep it below the newest that this node supports.
	Version   entry.Version  `json:"cluster_version"`
	ToUpgrade []string       `json:"to_upgrade"`
	Members   []MemberStatus `json:"members"`
	Queues    []QueueStatus  `json:"queues"` // the deepest first
	// QueuesIncomplete says that time ran out, among very many keys or behind a slow command.
	QueuesIncomplete bool `json:"queues_incomplete"`
}

const (
	statusQueues     = 10
	statusNameBytes  = 200
	statusSurveyTime = 2 * time.Second
)

func (f *frontend) clusterStatus(ctx context.Context) ClusterStatus {
	members, own := f.members(ctx), f.Status()
	status := ClusterStatus{Node: f.name, Leader: own.Leader, Term: own.Term, Members: members, Queues: []QueueStatus{}}
	status.Version, status.ToUpgrade = f.upgrade.versions().Cluster, []string{}
	for _, m := range members {
		if status.Version < entry.Newest && m.Supports < entry.Newest {
			status.ToUpgrade = append(status.ToUpgrade, m.Name)
		}
		if status.Leader == "" && m.Role == RoleLeader {
			status.Leader = m.Name
		}
	}
	var survey queue.Survey
	var queues []queue.Stats
	finished := false
	for began := time.Now(); !finished && time.Since(began) < statusSurveyTime; {
		f.replica.glance(func(m *fsm.Machine) { queues, finished = survey.Step(m, statusQueues) })
		if !finished {
			pause.For(ctx, time.Millisecond) // for entries to be applied
		}
	}
	status.QueuesIncomplete = !finished
	for _, q := range queues {
		if len(q.Name) > statusNameBytes {
			q.Name = q.Name[:statusNameBytes] + "…"
		}
		status.Queues = append(status.Queues, QueueStatus{q.DB, q.Name, q.Ready, q.Leased, q.Delayed, q.Held, q.Dead, q.Waiting})
	}
	return status
}
