//go:build external

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"raftlist/cmd/internal/browser"
	"raftlist/cmd/internal/localcluster"
	"raftlist/fsm/entry"
)

func releasedBinary(t *testing.T) string {
	released, err := localcluster.BuildReleased(t.Context())
	must(t, err)
	return released
}

func restartOn(t *testing.T, node *localcluster.Node, binary string) {
	t.Helper()
	node.Binary = binary
	must(t, node.Restart())
	must(t, node.WaitReady(patient(t)))
}

// expectOldestVersion watches the nodes for several times as long as a leader takes to raise the version.
func expectOldestVersion(t *testing.T, toUpgrade string, nodes ...*localcluster.Node) {
	t.Helper()
	for _, pause := range []time.Duration{0, 2 * time.Second} {
		time.Sleep(pause)
		for _, node := range nodes {
			waitVersions(t, node.Addr, entry.Oldest, toUpgrade)
		}
	}
}

// mixedCluster is founded by two nodes of this build and node3 on the released binary.
func mixedCluster(t *testing.T) (cluster *localcluster.Cluster, first, second, third *localcluster.Node) {
	cluster = startCluster(t, 3)
	wipeAll(t, cluster.Nodes...)
	cluster.Nodes[2].Binary = releasedBinary(t)
	startAll(t, cluster.Nodes...)
	must(t, cluster.WaitReady(patient(t)))
	return cluster, cluster.Nodes[0], cluster.Nodes[1], cluster.Nodes[2]
}

func TestAMixedClusterSaysWhoIsStillToUpgrade(t *testing.T) {
	_, first, second, third := mixedCluster(t)
	expectOldestVersion(t, "node3", first, second)
	conn := dial(t, first.Addr)
	const refusal = "ERR 'script-limit-factor' needs cluster version 2, and this cluster has version 1: upgrade or bring back node3"
	if reply, _ := conn.Do("CONFIG", "SET", "maxmemory", "77mb", "script-limit-factor", "2"); string(reply.Text) != refusal {
		t.Errorf("got %s", reply)
	}
	if reply, err := conn.Do("CONFIG", "GET", "*"); err != nil || strings.Contains(reply.String(), fmt.Sprint(77<<20)) {
		t.Errorf("after a refused CONFIG SET: %s, %v", reply, err)
	}
	start(t, raftlist(t, "status", "--addr", first.Addr)).expectExit(0, "at version 1. Still to upgrade, or to bring back: node3.")
	start(t, raftlist(t, "status", "--addr", third.Addr)).expectExit(0, "at version 1. node3 is still to upgrade")
	expectLine(t, conn, "1", "RPUSH jobs from-version-1")
	page := browser.Open(t, urlOf(first, "/#/"))
	page.Wait("#health", "still to upgrade, or to bring back: node3")
	page.Click("#queues a", "jobs")
	page.Wait("#screen", "need cluster version 2", "from-version-1")
	page.Expect(`document.querySelectorAll("#screen button:not(.link)").length`, "0")
}

func TestTheVersionRisesOnlyWhenEveryMemberSupportsItNow(t *testing.T) {
	released := releasedBinary(t)
	cluster, first, second, third := mixedCluster(t)
	expectLine(t, dial(t, third.Addr), "1", "RPUSH jobs kept")

	// The others have seen that node1 supports version 2, but it is put back, and then stops.
	waitVersions(t, second.Addr, entry.Oldest, "node3")
	restartOn(t, first, released)
	restartOn(t, third, binary)
	first.Kill()
	expectOldestVersion(t, "node1", second, third)

	// A member that has only just joined counts too.
	must(t, first.Start())
	joiner, err := cluster.Add()
	must(t, err)
	joiner.Binary = released
	must(t, joiner.Start())
	must(t, joiner.WaitReady(patient(t)))
	restartOn(t, first, binary)
	expectOldestVersion(t, "node4", first, second, third)

	restartOn(t, joiner, binary)
	for _, node := range cluster.Nodes {
		waitVersions(t, node.Addr, entry.Newest, "")
	}
	expectLine(t, dial(t, joiner.Addr), "OK", "CONFIG SET script-limit-factor 2")
	expectLine(t, dial(t, first.Addr), "[kept]", "LRANGE jobs 0 -1")
	waitSameState(t, cluster.Nodes...)
}

func TestTheReleasedBinaryIsTurnedAwayFromANewerCluster(t *testing.T) {
	cluster := startCluster(t, 3)
	node := cluster.Nodes[2]
	expectOutput := func(text string) {
		t.Helper()
		must(t, node.Start())
		(&transcript{t: t, output: node.Process().Output}).waitFor(text)
	}
	node.Kill()
	node.Binary = releasedBinary(t)
	expectOutput("has format 2 and this raftlist reads up to format 1: run a newer raftlist")

	must(t, node.Wipe())
	expectOutput("run a newer raftlist on it")
	restartOn(t, node, binary)
	waitSameState(t, cluster.Nodes...)
}
