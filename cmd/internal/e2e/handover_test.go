package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

const standingLogLine = "standing for election"

func statusOf(t *testing.T, node *localcluster.Node) localcluster.Status {
	t.Helper()
	status, err := node.Status(patient(t))
	must(t, err)
	return status
}

func TestStoppingEachLeaderInTurnAnswersAllThatItTook(t *testing.T) {
	cluster := startCluster(t, 3)
	for range 3 {
		leader, followers := roles(t, cluster)
		expect(t, dial(t, leader.Addr), "OK", "FLUSHALL")
		waiter := block(t, followers[0], 1, "BLPOP later 0")
		producers, stop := startProducers(t, cluster.Nodes)
		waitProgress(t, producers)
		term := statusOf(t, leader).Term
		must(t, leader.Terminate())
		waitProgress(t, producers)
		stop()
		for _, p := range producers {
			if _, replied := errors.AsType[respclient.ServerError](p.err); replied || p.node != leader && p.err != nil {
				t.Errorf("a client of %s got %v", p.node.Name, p.err)
			}
			p.err = nil // No push may have run without its answer.
		}
		expectEachOnceInOrder(t, listed(t, followers[0], "q"), producers)
		expect(t, dial(t, followers[1].Addr), "1", "RPUSH", "later", "x")
		expectReplies(t, waiter, "[later x]")
		for _, node := range followers {
			if regexp.MustCompile(fmt.Sprintf(`%s.* term=%d\n`, standingLogLine, term)).MatchString(node.Process().Output()) {
				t.Errorf("%s had to find out that the leader was gone", node.Name)
			}
		}
		must(t, leader.Start())
		must(t, cluster.WaitReady(patient(t)))
	}
}

func TestStoppingAFollowerLeavesTheLeader(t *testing.T) {
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	before := statusOf(t, leader)
	must(t, followers[0].Terminate())
	expect(t, dial(t, followers[1].Addr), "1", "RPUSH", "q", "a")
	if after := statusOf(t, leader); after.Term != before.Term {
		t.Fatalf("the term went from %d to %d", before.Term, after.Term)
	}
}

func TestALeaderWithoutAMajorityStopsAndPromisesNothing(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	conn := dial(t, leader.Addr)
	killAll(followers...)
	must(t, conn.Send("RPUSH", "q", "a"))
	_, err := conn.Receive()
	must(t, leader.Terminate())
	refusal := fmt.Sprint(err)
	if !strings.HasPrefix(refusal, "UNCERTAIN") && !strings.HasPrefix(refusal, "CLUSTERDOWN") {
		t.Fatalf("a push without a majority got %v", err)
	}
	// With this follower only the old leader's log can win, so whatever it wrote takes effect.
	for _, node := range []*localcluster.Node{leader, followers[0]} {
		must(t, node.Start())
	}
	must(t, leader.WaitReady(patient(t)))
	if stored := listed(t, leader, "q"); len(stored) > 0 && !strings.HasPrefix(refusal, "UNCERTAIN") {
		t.Fatalf("the push ran after %s", refusal)
	}
}

func TestALeaderStopsThoughNobodyCanTakeOver(t *testing.T) {
	t.Parallel()
	leader, followers := roles(t, startCluster(t, 3))
	for _, node := range followers {
		must(t, node.Freeze())
	}
	must(t, leader.Terminate())
}

func TestALeaderThatMostNodesHearIsNotDeposed(t *testing.T) {
	for name, cut := range map[string]func(c *faults.Cluster, leader, follower *localcluster.Node){
		"bridge":     func(c *faults.Cluster, l, f *localcluster.Node) { c.Cut(l, f); c.Cut(f, l) },
		"from it":    func(c *faults.Cluster, l, f *localcluster.Node) { c.Cut(l, f) },
		"towards it": func(c *faults.Cluster, l, f *localcluster.Node) { c.Cut(f, l) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := startProxiedCluster(t, faults.Options{})
			leader, followers := roles(t, cluster.Cluster)
			before := statusOf(t, leader)
			cluster.ResetConnections(leader)
			must(t, cluster.WaitReady(patient(t)))
			cut(cluster, leader, followers[0])
			eventually(t, func() error {
				if statusOf(t, followers[0]).Leader != "" {
					return errors.New("the follower has not given up on the leader")
				}
				return nil
			})
			cluster.HealNetwork()
			must(t, cluster.WaitReady(patient(t)))
			if after := statusOf(t, leader); after.State != "leader" || after.Term != before.Term {
				t.Fatalf("the leader went from %+v to %+v", before, after)
			}
		})
	}
}

func TestACutOffLeaderAnswersNoRead(t *testing.T) {
	t.Parallel()
	cluster := startProxiedCluster(t, faults.Options{})
	leader, followers := roles(t, cluster.Cluster)
	conn := dial(t, leader.Addr)
	expect(t, conn, "1", "RPUSH", "q", "a")
	cluster.Isolate(leader)
	// The first read meets a node that still takes itself for the leader.
	early := dial(t, leader.Addr)
	must(t, early.Send("LLEN", "q"))
	expect(t, dial(t, followers[0].Addr), "2", "RPUSH", "q", "b")
	must(t, conn.Send("LLEN", "q"))
	for _, reader := range []*respclient.Conn{early, conn} {
		if reply, err := reader.Receive(); err == nil {
			t.Errorf("a node without a majority answered %s", reply)
		}
	}
}

func TestBenchMeasuresFailover(t *testing.T) {
	dependOn(t, "raftlist-bench")
	cmd := exec.CommandContext(t.Context(), "go", "run", "raftlist/cmd/raftlist-bench", "failover", "--runs=1", "--binary="+binary)
	cmd.Env = localcluster.CleanEnv()
	output, err := cmd.CombinedOutput()
	if rows := regexp.MustCompile(`(?m)^ +(kill|freeze|cut|term) +[\d.]+ +[\d.]+$`).FindAll(output, -1); err != nil || len(rows) != 4 {
		t.Fatalf("%v\n%s", err, output)
	}
}
