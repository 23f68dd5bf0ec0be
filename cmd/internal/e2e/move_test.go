package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
	"raftlist/node/admin"
)

// waitRecorded waits until each of the nodes knows each by its present peer address.
func waitRecorded(t *testing.T, nodes ...*localcluster.Node) {
	t.Helper()
	for _, viewer := range nodes {
		eventually(t, func() error {
			var status admin.ClusterStatus
			reply, err := viewer.Do(patient(t), "RAFTLIST", "STATUS")
			if err == nil {
				err = json.Unmarshal([]byte(reply.String()), &status)
			}
			for _, n := range nodes {
				if err == nil && !slices.ContainsFunc(status.Members, func(m admin.MemberStatus) bool { return m.Reachable && m.PeerAddress == n.PeerAdvertise }) {
					err = fmt.Errorf("%s does not have %s at %s: %s", viewer.Name, n.Name, n.PeerAdvertise, reply)
				}
			}
			return err
		})
	}
}

func TestMembersFindEachOtherAtNewAddresses(t *testing.T) {
	// Addresses 0 to 2 are the old ones.
	for name, moves := range map[string][3]int{
		"all moved": {3, 4, 5}, "two moved, one has no --peers": {3, 4, 2}, "two swapped": {1, 0, 2}, "all rotated": {1, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := startCluster(t, 3)
			pushThrough(t, cluster.Nodes...)
			killAll(cluster.Nodes...)
			addresses, first := cluster.Peers(), freePorts(t, 3)
			for i := range 3 {
				addresses = append(addresses, localcluster.Loopback(first+i))
			}
			for i, n := range cluster.Nodes {
				n.PeerListen, n.PeerAdvertise = addresses[moves[i]], addresses[moves[i]]
			}
			for _, n := range cluster.Nodes {
				n.Peers = cluster.Peers()
			}
			if strings.Contains(name, "no --peers") {
				cluster.Nodes[2].Peers = nil
			}
			startAll(t, cluster.Nodes...)
			waitRecorded(t, cluster.Nodes...)
			waitVoters(t, cluster)
			expect(t, dial(t, cluster.Nodes[0].Addr), "3", "LLEN", "q")
		})
	}
}

func TestACopyOfAClusterLeavesTheOriginalAlone(t *testing.T) {
	t.Parallel()
	original, copied := startCluster(t, 3), startCluster(t, 3)
	pushThrough(t, original.Nodes...)
	for i, n := range copied.Nodes {
		must(t, n.Wipe())
		must(t, os.CopyFS(n.DataDir, os.DirFS(original.Nodes[i].DataDir)))
	}
	// The third never starts, so the copy keeps the original's address for it, also over a restart.
	pair := copied.Nodes[:2]
	for range 2 {
		killAll(pair...)
		startAll(t, pair...)
		waitRecorded(t, pair...)
		pushThrough(t, pair...)
	}
	// Without --peers it does call the original, and must not replace it.
	peerless := copied.Nodes[2]
	peerless.Peers = nil
	killAll(pair...)
	must(t, peerless.Start())
	eventually(t, func() error {
		if log := peerless.Process().Output(); !strings.Contains(log, "still runs at") && !strings.Contains(log, "earlier copy") {
			return fmt.Errorf("the copy was not turned away: %s", log)
		}
		return nil
	})
	waitRecorded(t, original.Nodes...)
	pushThrough(t, original.Nodes...)
	expect(t, dial(t, original.Nodes[2].Addr), "6", "LLEN", "q")
}
