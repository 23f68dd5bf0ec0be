package e2e

import "testing"

func TestWaitCountsTheRestOfAMajority(t *testing.T) {
	t.Parallel()
	for _, node := range startCluster(t, 3).Nodes {
		conn := dial(t, node.Addr)
		expect(t, conn, "OK", "SET", "k", "v")
		expect(t, conn, "1", "WAIT", "2", "0")
	}
}
