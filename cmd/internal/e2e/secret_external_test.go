//go:build external

package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

func TestAClusterWithAPasswordAloneUpgradesOneNodeAtATime(t *testing.T) {
	old, err := localcluster.BuildReleased(t.Context())
	must(t, err)
	var upgraded []*localcluster.Node
	cluster := startClusterWith(t, localcluster.Config{Nodes: 3, Password: "for-the-clients", Wrap: func(n *localcluster.Node, cmd *exec.Cmd) {
		if !slices.Contains(upgraded, n) {
			cmd.Path = old
		}
	}})
	var pushed []string
	push := func(through []*localcluster.Node) {
		for _, node := range through {
			must(t, node.WaitReady(patient(t)))
			_, err := node.Do(patient(t), "RPUSH", "jobs", node.Name)
			must(t, err)
			pushed = append(pushed, node.Name)
		}
	}
	for _, node := range cluster.Nodes {
		must(t, node.Terminate())
		push(cluster.Except(node))
		upgraded = append(upgraded, node)
		must(t, node.Start())
		push(cluster.Nodes)
	}
	for _, node := range cluster.Nodes {
		waitPage(t, "http://:"+node.Password+"@"+node.HTTP+"/metrics", "^raftlist_cluster_version 2$", "^raftlist_supported_version 2$")
	}
	expectKeptOut(t, cluster)
	push(cluster.Nodes)
	jobs, err := cluster.Nodes[0].Do(patient(t), "LRANGE", "jobs", "0", "-1")
	if want := "[" + strings.Join(pushed, " ") + "]"; err != nil || jobs.String() != want {
		t.Errorf("got %s, %v; want %s", jobs, err, want)
	}
}
