package e2e

import "testing"

func TestNodesComeBackFromEveryWayOfStopping(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	expect(t, dial(t, leader.Addr), "1", "RPUSH", "jobs", "a")

	must(t, leader.Freeze())
	must(t, followers[0].WaitReady(patient(t)))
	if next, _ := roles(t, cluster); next == leader {
		t.Fatalf("the frozen %s still counts as the leader", leader.Name)
	}
	must(t, leader.Thaw())
	must(t, cluster.WaitReady(patient(t)))

	must(t, followers[0].Terminate())
	must(t, followers[0].Start())
	must(t, followers[1].Restart())
	must(t, cluster.WaitReady(patient(t)))
	for _, node := range cluster.Nodes {
		expect(t, dial(t, node.Addr), "[a]", "LRANGE", "jobs", "0", "-1")
	}
	waitSameState(t, cluster.Nodes...)
}
