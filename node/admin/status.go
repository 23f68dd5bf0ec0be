package admin

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/fsm/types/queue"
	"raftlist/node/consensus/hraft"
	"raftlist/transport/pause"
	"raftlist/transport/resp/commands"
)

// Status is what INFO tells of the node. It never waits.
func (a *Admin) Status() commands.Status {
	status := commands.Status{Name: a.config.Profile.Name, Version: a.config.Release, State: "follower"}
	var view hraft.View
	if cluster := a.cluster.Load(); cluster != nil {
		view = cluster.View()
		status.Term, status.Voters, status.State = view.Term, cluster.Voters(), cluster.Raft.Role()
	}
	shown := a.config.Replica.Summary()
	status.Leader, status.AppliedIndex, status.Data = shown.Member(view.Leader).Profile.Name, shown.Index, shown.Stats
	status.Activity, status.MemoryBytes = a.config.Replica.Activity(), a.config.Profile.MemoryBytes
	status.Blocks = a.config.Dir.Blocks().Usage()
	if view.Leading {
		status.Leader = status.Name
	}
	return status
}

// Digest is the checksum of this node's state, and says at which log index.
func (a *Admin) Digest() (index, digest uint64) {
	state := a.config.Replica.Lock()
	snapshot, release := state.Snapshot()
	state.Unlock()
	defer release()
	digest, _ = snapshot.Encode(io.Discard) // Discard never fails.
	return snapshot.Index, digest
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
	// OldestMillis is how long the oldest ready element has waited.
	OldestMillis int64 `json:"oldest_ms"`
	Paused       bool  `json:"paused"`
}

// Usage is the data against its limits, in bytes. Version 1 has no maxdisk.
type Usage struct {
	Memory    int64 `json:"used_memory"`
	MaxMemory int64 `json:"maxmemory"`
	Disk      int64 `json:"used_disk"`
	MaxDisk   int64 `json:"maxdisk"`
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
	Usage     Usage          `json:"usage,omitzero"`
	Queues    []QueueStatus  `json:"queues"` // the deepest first
	// QueuesIncomplete says that time ran out, among very many keys or behind a slow command.
	QueuesIncomplete bool `json:"queues_incomplete"`
}

const (
	statusQueues     = 10
	statusNameBytes  = 200
	statusSurveyTime = 2 * time.Second
)

func (a *Admin) replyWithStatus(ctx context.Context, _ [][]byte, out *reply.Writer, _ func() error) error {
	encoded, err := json.Marshal(a.clusterStatus(ctx))
	if err == nil {
		out.Bulk(encoded)
	}
	return err
}

func (a *Admin) clusterStatus(ctx context.Context) ClusterStatus {
	members, own := a.members(ctx), a.Status()
	status := ClusterStatus{Node: a.config.Profile.Name, Leader: own.Leader, Term: own.Term, Members: members, Queues: []QueueStatus{}}
	status.Version, status.ToUpgrade = a.config.Dir.Version(), []string{}
	status.Usage = Usage{own.Data.UsedBytes, own.Data.MaxBytes, own.Data.BacklogBytes, own.Data.MaxBacklogBytes}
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
		peek(a.config.Replica, func(m *fsm.Machine) { queues, finished = survey.Step(presentQueues(a.config.Replica, m), statusQueues) })
		if !finished {
			pause.For(ctx, time.Millisecond) // for entries to be applied
		}
	}
	status.QueuesIncomplete = !finished
	for _, q := range queues {
		if len(q.Name) > statusNameBytes {
			q.Name = q.Name[:statusNameBytes] + "…"
		}
		status.Queues = append(status.Queues, QueueStatus{q.DB, q.Name, q.Ready, q.Leased, q.Delayed, q.Held, q.LikelyDead(), q.Waiting, q.OldestMillis, q.Paused})
	}
	return status
}
