package e2e

import (
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

// expectKeptOut starts a node that lacks the cluster's password.
func expectKeptOut(t *testing.T, cluster *localcluster.Cluster) {
	t.Helper()
	start(t, serveOn(t, freePorts(t, 1), "--peers", strings.Join(cluster.Peers(), ","))).expectExit(1, "the other node has a secret")
	waitLogged(t, cluster.Nodes[0], "the other has none")
	waitVoters(t, cluster)
}

func TestAPasswordAloneGuardsThePeerPort(t *testing.T) {
	t.Parallel()
	expectKeptOut(t, startClusterWith(t, localcluster.Config{Nodes: 2, Password: "for-the-clients"}))
}
