package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// producer pushes unique ids to the list q through one node until its first error.
type producer struct {
	node *localcluster.Node
	// acknowledged counts the ids answered. The one after them may or may not have been pushed.
	acknowledged atomic.Int64
	prefix       string
	err          error
}

func startProducers(t *testing.T, nodes []*localcluster.Node) (producers []*producer, stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var group errgroup.Group
	for i := range 3 * len(nodes) {
		p := &producer{node: nodes[i%len(nodes)], prefix: fmt.Sprintf("p%d-", i)}
		conn := dial(t, p.node.Addr)
		group.Go(func() error {
			for ctx.Err() == nil && p.err == nil {
				if _, p.err = conn.Do("RPUSH", "q", fmt.Sprint(p.prefix, p.acknowledged.Load())); p.err == nil {
					p.acknowledged.Add(1)
				}
			}
			return nil
		})
		producers = append(producers, p)
	}
	return producers, func() { cancel(); must(t, group.Wait()) }
}

// waitProgress waits until each producer on a running node has had more pushes answered.
func waitProgress(t *testing.T, producers []*producer) {
	t.Helper()
	for _, p := range producers {
		goal := p.acknowledged.Load() + 10
		eventually(t, func() error {
			if p.node.Running() && p.acknowledged.Load() < goal {
				return fmt.Errorf("%s is stuck at %d", p.prefix, p.acknowledged.Load())
			}
			return nil
		})
	}
}

func expectEachOnceInOrder(t *testing.T, stored []string, producers []*producer) {
	t.Helper()
	for _, p := range producers {
		own := slices.DeleteFunc(slices.Clone(stored), func(id string) bool { return !strings.HasPrefix(id, p.prefix) })
		n := int(p.acknowledged.Load())
		if !slices.Equal(own, numbered(p.prefix, n)) && (p.err == nil || !slices.Equal(own, numbered(p.prefix, n+1))) {
			t.Errorf("%s had %d pushes answered (then %v), and the list has %d of its ids", p.prefix, n, p.err, len(own))
		}
	}
}

func TestKillingTheLeaderIsOnlyAPause(t *testing.T) {
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	first, second := block(t, followers[0], 1, "BLMOVE todo doing LEFT RIGHT 0"), block(t, followers[1], 1, "BLPOP todo 0")
	producers, stop := startProducers(t, cluster.Nodes)
	waitProgress(t, producers)
	leader.Kill()
	expect(t, dial(t, followers[1].Addr), "2", "RPUSH", "todo", "a", "b")
	expectReplies(t, first, "a")
	expectReplies(t, second, "[todo b]")
	waitProgress(t, producers)
	stop()
	for _, p := range producers {
		if p.node != leader && p.err != nil {
			t.Errorf("a client of %s got %v", p.node.Name, p.err)
		}
	}
	must(t, leader.Start())
	must(t, cluster.WaitReady(patient(t)))
	expectEachOnceInOrder(t, listed(t, leader, "q"), producers)
	waitSameState(t, cluster.Nodes...)
}

func TestKillingEveryNodeLosesNothing(t *testing.T) {
	cluster := startCluster(t, 3)
	producers, stop := startProducers(t, cluster.Nodes)
	waitProgress(t, producers)
	killAll(cluster.Nodes...)
	stop()
	startAll(t, cluster.Nodes...)
	// The very first answer from each node must be right, also to a connection that allows stale reads.
	for _, node := range cluster.Nodes {
		eventually(t, func() error {
			conn, err := respclient.Dial(patient(t), node.Addr)
			if err != nil {
				return err
			}
			defer func() { _ = conn.Close() }()
			reply, err := lastReply(conn, "READONLY", "LRANGE q 0 -1")
			if err == nil {
				expectEachOnceInOrder(t, reply.Strings(), producers)
			}
			return err
		})
	}
}

func TestALostNodesWaitersTakeNothing(t *testing.T) {
	kill := func(node *localcluster.Node) error { node.Kill(); return nil }
	for _, c := range []struct {
		name   string
		leader bool
		lose   func(*localcluster.Node) error
	}{
		{"follower killed", false, kill},
		{"leader killed", true, kill},
		{"follower frozen", false, (*localcluster.Node).Freeze},
		{"follower restarted", false, (*localcluster.Node).Restart},
	} {
		t.Run(c.name, func(t *testing.T) {
			cluster := startCluster(t, 3)
			leader, followers := roles(t, cluster)
			lost, live := followers[0], followers[1]
			if c.leader {
				lost = leader
			}
			for range 100 {
				must(t, pipeline(dial(t, lost.Addr), "BLPOP q 0"))
			}
			waitBlocked(t, lost.Addr, 100)
			consumer := block(t, live, 1, "BLPOP q 0")
			must(t, c.lose(lost))
			elements := numbered("e", 100)
			expect(t, dial(t, live.Addr), "100", append([]string{"RPUSH", "q"}, elements...)...)
			expectReplies(t, consumer, "[q e0]")
			expectSameElements(t, listed(t, live, "q"), elements[1:])
		})
	}
}

func TestSnapshotsServeRestartsAndCatchUp(t *testing.T) {
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	behind, conn := followers[0], dial(t, leader.Addr)
	waiter := block(t, followers[1], 1, "BLPOP later 0")
	behind.Kill()
	expect(t, conn, "2", "RPUSH", "q", "a", "b")
	outrunLog(t, leader)
	expect(t, conn, "3", "RPUSH", "q", "c")

	must(t, behind.Start())
	must(t, cluster.WaitReady(patient(t)))
	waitSameState(t, cluster.Nodes...)
	eventually(t, func() error { return hasSnapshot(behind) })
	expect(t, dial(t, behind.Addr), "1", "RPUSH", "later", "x")
	expectReplies(t, waiter, "[later x]")

	killAll(cluster.Nodes...)
	startAll(t, cluster.Nodes...)
	must(t, cluster.WaitReady(patient(t)))
	expect(t, dial(t, behind.Addr), "[a b c]", "LRANGE", "q", "0", "-1")
	waitSameState(t, cluster.Nodes...)
}
