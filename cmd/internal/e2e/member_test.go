package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
	"raftlist/node/admin"
)

// operate runs a subcommand through a node, checks it as expectExit does, and returns its output.
func operate(t *testing.T, through *localcluster.Node, line string, code int, texts ...string) string {
	t.Helper()
	cmd := raftlist(t, append(strings.Fields(line), "--addr", through.Addr)...)
	cmd.Env = append(cmd.Env, "RAFTLIST_PASSWORD="+through.Password)
	p := start(t, cmd)
	p.expectExit(code, texts...)
	return p.Output()
}

func newcomer(t *testing.T, cluster *localcluster.Cluster) *localcluster.Node {
	t.Helper()
	n, err := cluster.Add()
	must(t, err)
	return n
}

// dropRemoved waits for a removed node to stop by itself.
func dropRemoved(t *testing.T, cluster *localcluster.Cluster, n *localcluster.Node) {
	t.Helper()
	(&program{Process: n.Process(), t: t}).expectExit(1, "was removed from its cluster")
	cluster.Drop(n)
}

func TestGrowingAndShrinkingUnderLoadLosesNothing(t *testing.T) {
	cluster := startClusterWith(t, localcluster.Config{Nodes: 1, Secret: clusterSecret})
	first := cluster.Nodes[0]
	first.Peers = nil
	must(t, first.Restart())
	must(t, first.WaitReady(patient(t)))
	producers, stop := startProducers(t, cluster.Nodes)
	for _, lists := range [][]func(self string) []string{{
		func(string) []string { return cluster.Peers() },
		func(string) []string { return cluster.Peers() },
	}, {
		func(self string) []string { return []string{cluster.Nodes[1].PeerAdvertise, self} },
		func(string) []string { return []string{first.PeerAdvertise} },
	}} {
		pair := []*localcluster.Node{newcomer(t, cluster), newcomer(t, cluster)}
		for i, n := range pair {
			n.Peers = lists[i](n.PeerAdvertise)
			must(t, n.Start())
		}
		for _, n := range pair {
			must(t, n.WaitReady(patient(t)))
			operate(t, first, "member add "+n.PeerAdvertise, 0, "is a voting member")
		}
		waitVoters(t, cluster)
		waitProgress(t, producers)
	}
	stop()
	for _, p := range producers {
		must(t, p.err)
	}
	expectEachOnceInOrder(t, listed(t, cluster.Nodes[4], "q"), producers)

	// Old lists, a new one and none at all lead back to the same cluster.
	cluster.Nodes[2].Peers = cluster.Peers()
	killAll(cluster.Nodes...)
	startAll(t, cluster.Nodes...)
	waitVoters(t, cluster)

	leader, followers := roles(t, cluster)
	expect(t, dial(t, leader.Addr), "1", "DEL", "q")
	producers, stop = startProducers(t, followers[2:])
	followers[0].Kill()
	operate(t, followers[2], "member remove "+strings.ToUpper(followers[0].Name), 0, "Removed")
	cluster.Drop(followers[0])
	operate(t, followers[1], "member remove "+followers[1].PeerAdvertise, 0, "Removed")
	dropRemoved(t, cluster, followers[1])
	var members []admin.MemberStatus
	must(t, json.Unmarshal([]byte(operate(t, leader, "member list --json", 0)), &members))
	leaving, err := admin.FindMember(members, leader.Name)
	must(t, err)
	operate(t, followers[3], "member remove "+leaving.ID, 0, "Removed")
	dropRemoved(t, cluster, leader)
	waitProgress(t, producers)
	stop()
	for _, p := range producers {
		must(t, p.err)
	}
	waitVoters(t, cluster)
	expectEachOnceInOrder(t, listed(t, followers[2], "q"), producers)
	waitSameState(t, cluster.Nodes...)
}

func TestMemberRefusalsAndStatusWithoutAMajority(t *testing.T) {
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	conn := dial(t, leader.Addr)
	expect(t, conn, "1", "RPUSH", "shallow", "a")
	expect(t, conn, "2", "RPUSH", "deep\x1b[2J\n\u009b", "a", "b")
	for _, line := range []string{"status", "status --json"} {
		output := operate(t, leader, line, 0, "leader", "follower", followers[1].Addr, "shallow")
		if strings.ContainsAny(output, "\x1b\u009b") || !strings.Contains(output[:strings.Index(output, "shallow")], "deep") {
			t.Errorf("%s printed %q", line, output)
		}
	}
	absent := localcluster.Loopback(freePorts(t, 1))
	operate(t, followers[0], "member add "+absent, 1, "no node answers", "--peers")
	operate(t, followers[0], "member add node9", 1, "HOST:PORT")
	operate(t, followers[0], "member remove node9", 1, "no member has", leader.Name)

	followers[1].Kill()
	for _, n := range []*localcluster.Node{leader, followers[0]} {
		operate(t, followers[0], "member remove "+n.Name, 1, "would lose its majority", followers[1].PeerAdvertise)
	}
	operate(t, leader, "status", 0, "2 of 3 voters", "one more failure")

	followers[0].Kill()
	var status admin.ClusterStatus
	must(t, json.Unmarshal([]byte(operate(t, leader, "status --json", 0)), &status))
	if len(status.Members) != 3 || len(status.Queues) != 2 || status.Queues[0].Ready != 2 {
		t.Errorf("got %+v", status)
	}
	for _, m := range status.Members {
		if m.Reachable != (m.Name == leader.Name) {
			t.Errorf("got %+v", m)
		}
	}
	operate(t, leader, "status", 0, "No majority")
	eventually(t, func() error {
		if cluster.Leader(t.Context()) != nil {
			return fmt.Errorf("%s still leads", leader.Name)
		}
		return nil
	})
	operate(t, leader, "member remove "+followers[0].Name, 1, "there is no leader")
}

func TestALoneNodeStaysAndANewcomerWaitsForIt(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 1)
	first := cluster.Nodes[0]
	operate(t, first, "member remove node1", 1, "only voter")
	expect(t, dial(t, first.Addr), "1", "RPUSH", "q", "a")
	first.Kill()
	pair := []*localcluster.Node{newcomer(t, cluster), newcomer(t, cluster)}
	for _, n := range pair {
		n.Peers = cluster.Peers()
		must(t, n.Start())
	}
	for _, n := range pair {
		waitLogged(t, n, "might hold data")
	}
	operate(t, pair[0], "status", 0, "has not joined a cluster yet")
	must(t, first.Start())
	waitVoters(t, cluster)
	expect(t, dial(t, pair[1].Addr), "[a]", "LRANGE", "q", "0", "-1")
}
