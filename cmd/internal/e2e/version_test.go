package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"raftlist/cmd/internal/respclient"
	"raftlist/fsm/entry"
)

// waitVersions waits until a node's INFO gives a cluster version, and the names of those still to upgrade.
func waitVersions(t *testing.T, addr string, version entry.Version, toUpgrade string) {
	t.Helper()
	ctx := patient(t)
	eventually(t, func() error {
		fields, err := respclient.Info(ctx, addr, "server")
		got := fmt.Sprintf("%s of %s, to upgrade: %s", fields["raftlist_cluster_version"], fields["raftlist_supported_version"], fields["raftlist_to_upgrade"])
		if want := fmt.Sprintf("%d of %d, to upgrade: %s", version, entry.Newest, toUpgrade); err == nil && got != want {
			return fmt.Errorf("%s has version %s; want %s", addr, got, want)
		}
		return err
	})
}

func TestANewClusterHasTheNewestVersionFromItsFirstCommand(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	for i, node := range cluster.Nodes {
		expectLine(t, dial(t, node.Addr), "OK", fmt.Sprint("CONFIG SET Script-Limit-Factor ", i+2))
	}
	for _, node := range cluster.Nodes {
		must(t, node.Restart())
	}
	must(t, cluster.WaitReady(patient(t)))
	for _, node := range cluster.Nodes {
		waitVersions(t, node.Addr, entry.Newest, "")
		expectLine(t, dial(t, node.Addr), "[script-limit-factor 4]", "CONFIG GET script-limit-*")
	}
}

func TestTheLastMemberToUpgradeRaisesTheVersion(t *testing.T) {
	t.Parallel()
	_, addr := serveData(t, unpackFixture(t, filepath.Join(fixtureFolder, "1")))
	waitVersions(t, addr, entry.Newest, "")
	expectLine(t, dial(t, addr), "OK", "CONFIG SET script-limit-factor 3")
}

func TestANodeWithoutAClusterDoesNotTakeItForOld(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	killAll(cluster.Nodes...)
	node := cluster.Nodes[0]
	wipeAll(t, node)
	startAll(t, node)
	waitVersions(t, node.Addr, entry.Oldest, "")
	if _, err := dial(t, node.Addr).Do("XLEN", "jobs"); respclient.ErrorCode(err) != "CLUSTERDOWN" {
		t.Errorf("got %v", err)
	}
}
