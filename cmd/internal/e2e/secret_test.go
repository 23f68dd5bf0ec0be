package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

const clusterSecret = "the-secret-of-this-cluster"

func TestOnlyNodesWithTheSecretAndOfTheClusterGetIn(t *testing.T) {
	secrets := map[*localcluster.Node]string{}
	cluster := startClusterWith(t, localcluster.Config{Nodes: 3, Secret: clusterSecret, Password: "for-the-clients",
		Wrap: func(n *localcluster.Node, cmd *exec.Cmd) {
			if secret, differs := secrets[n]; differs {
				cmd.Env = append(cmd.Env, "RAFTLIST_SECRET="+secret)
			}
		}})
	leader, followers := roles(t, cluster)
	odd, term := followers[0], statusOf(t, leader).Term
	for _, c := range []struct{ secret, leaderSays, oddSays string }{
		{"the-secret-of-another-cluster", "has a different secret", "has a different secret"},
		// Where there is a secret, the password cannot stand in for it.
		{"", "has a different secret", "has a different secret"},
	} {
		secrets[odd] = c.secret
		must(t, odd.Restart())
		waitLogged(t, leader, c.leaderSays)
		waitLogged(t, odd, c.oddSays)
		operate(t, leader, "status", 0, "2 of 3 voters", c.leaderSays)
		must(t, leader.WaitReady(patient(t)))
		if status := statusOf(t, odd); status.Leader != "" {
			t.Errorf("with secret %q the node has %+v", c.secret, status)
		}
	}
	if now := statusOf(t, leader); now.Term != term || now.State != "leader" {
		t.Errorf("the leader of term %d was disturbed: %+v", term, now)
	}
	delete(secrets, odd)
	must(t, odd.Restart())
	waitVoters(t, cluster)

	// Started alone, a node founds a cluster, and then cannot be added to this one.
	stranger := newcomer(t, cluster)
	stranger.Peers = nil
	must(t, stranger.Start())
	must(t, stranger.WaitReady(patient(t)))
	stranger.Peers = cluster.Peers()
	must(t, stranger.Restart())
	waitLogged(t, stranger, "belongs to another cluster")
	waitLogged(t, leader, "belongs to another cluster")
	operate(t, leader, "member add "+stranger.PeerAdvertise, 1, "another cluster", "empty data directory")
	cluster.Drop(stranger)
	waitVoters(t, cluster)

	leader.Kill()
	must(t, odd.WaitReady(patient(t)))
	if log := leader.Process().Output(); strings.Contains(log, clusterSecret) || strings.Count(log, "different secret") > 10 {
		t.Error("the log shows the secret, or repeats itself")
	}
}
