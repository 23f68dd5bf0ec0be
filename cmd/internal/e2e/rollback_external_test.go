//go:build external

package e2e

import (
	"testing"

	"raftlist/cmd/internal/localcluster"
)

func TestAPutBackIsNoEarlierCopyAndTheLogExposesOneBesideTheRelease(t *testing.T) {
	released, err := localcluster.BuildReleased(t.Context())
	must(t, err)
	cluster := startCluster(t, 3)
	run := func(program string, nodes ...*localcluster.Node) {
		t.Helper()
		for _, n := range nodes {
			n.Binary = program
			must(t, n.Restart())
		}
		pushThrough(t, cluster.Nodes...)
	}
	wipeAll(t, cluster.Nodes...)
	run(released, cluster.Nodes...)
	// The third node stays on the release, which keeps the cluster's version at 1.
	a, b := cluster.Nodes[0], cluster.Nodes[1]
	run(binary, a, b)
	for _, n := range []*localcluster.Node{a, b} {
		run(released, n)
		run(released, cluster.Nodes[2])
		run(binary, n)
	}

	run(released, b)
	a.Kill()
	rollBack := copyData(t, a)
	run(binary, a)
	rollBack()
	must(t, a.Start())
	(&program{Process: a.Process(), t: t}).expectExit(1, "earlier copy", "the cluster's log")
}
