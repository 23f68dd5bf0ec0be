package localcluster

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"raftlist/transport/pause"
)

// statusTimeout bounds the wait for a frozen node, which accepts but never answers.
const statusTimeout = 500 * time.Millisecond

// Status is a node's own view of the cluster.
type Status struct {
	State        string // leader, follower or candidate; empty if the node did not answer
	Leader       string // a name; empty if unknown
	Term         uint64
	Voters       int
	AppliedIndex uint64
}

// Status asks the node for INFO raft.
func (n *Node) Status(ctx context.Context) (Status, error) {
	fields, err := n.dialer().Info(ctx, n.Addr, "raft")
	if err != nil {
		return Status{}, err
	}
	status := Status{State: fields["raft_state"], Leader: fields["raft_leader"]}
	if status.Term, err = strconv.ParseUint(fields["raft_term"], 10, 64); err != nil {
		return Status{}, fmt.Errorf("raft_term: %w", err)
	}
	if status.Voters, err = strconv.Atoi(fields["raft_voters"]); err != nil {
		return Status{}, fmt.Errorf("raft_voters: %w", err)
	}
	if status.AppliedIndex, err = strconv.ParseUint(fields["raft_applied_index"], 10, 64); err != nil {
		return Status{}, fmt.Errorf("raft_applied_index: %w", err)
	}
	return status, nil
}

// Digest returns the index and digest of the node's local state. Nodes at the
// same index must have the same digest.
func (n *Node) Digest(ctx context.Context) (index int64, digest string, err error) {
	reply, err := n.Do(ctx, "RAFTLIST", "DIGEST")
	if err != nil {
		return 0, "", err
	}
	if len(reply.Items) != 2 {
		return 0, "", fmt.Errorf("RAFTLIST DIGEST replied %s", reply)
	}
	return reply.Items[0].Int, string(reply.Items[1].Text), nil
}

// Statuses asks all nodes at once. The result is in the order of Nodes, and is
// zero for a node that is down or slow to answer.
func (c *Cluster) Statuses(ctx context.Context) []Status {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	statuses := make([]Status, len(c.Nodes))
	var asking sync.WaitGroup
	for i, node := range c.Nodes {
		if node.Running() {
			asking.Go(func() { statuses[i], _ = node.Status(ctx) })
		}
	}
	asking.Wait()
	return statuses
}

// Leader returns the node that leads the newest term any node knows, or nil.
func (c *Cluster) Leader(ctx context.Context) *Node {
	statuses := c.Statuses(ctx)
	var newest uint64
	for _, status := range statuses {
		newest = max(newest, status.Term)
	}
	for i, status := range statuses {
		if status.State == "leader" && status.Term == newest {
			return c.Nodes[i]
		}
	}
	return nil
}

// WaitLeader waits until there is a leader.
func (c *Cluster) WaitLeader(ctx context.Context) (*Node, error) {
	for {
		if leader := c.Leader(ctx); leader != nil {
			return leader, nil
		}
		if !pause.For(ctx, pollInterval) {
			return nil, fmt.Errorf("no leader: %w", context.Cause(ctx))
		}
	}
}
