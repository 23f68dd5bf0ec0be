package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"raftlist/cmd/internal/localcluster"
)

const sentinelPassword = "sesame"

// startSentinels returns a settled cluster that advertises host names, with its leader's address first.
func startSentinels(t *testing.T) (cluster *localcluster.Cluster, leader *localcluster.Node, addrs []string) {
	cluster = startClusterWith(t, localcluster.Config{Nodes: 3, Password: sentinelPassword, Wrap: func(n *localcluster.Node, cmd *exec.Cmd) {
		cmd.Args = append(cmd.Args, "--advertise=localhost:"+clientPort(n))
	}})
	leader = agreedMaster(t, cluster, cluster.Nodes)
	for _, node := range append([]*localcluster.Node{leader}, cluster.Except(leader)...) {
		addrs = append(addrs, node.Addr)
	}
	return cluster, leader, addrs
}

func clientPort(n *localcluster.Node) string { return strings.TrimPrefix(n.Addr, "127.0.0.1:") }

// agreedMaster waits until the nodes all name the leader, and know of two other members.
func agreedMaster(t *testing.T, cluster *localcluster.Cluster, nodes []*localcluster.Node) (leader *localcluster.Node) {
	t.Helper()
	ctx := patient(t)
	eventually(t, func() error {
		leader, _ = roles(t, cluster)
		for _, node := range nodes {
			reply, err := node.Do(ctx, "SENTINEL", "MASTER", "raftlist")
			if got := reply.String(); !strings.Contains(got, "ip localhost port "+clientPort(leader)) || !strings.Contains(got, "num-other-sentinels 2 quorum 2") {
				return fmt.Errorf("%s says %s, %v while %s leads", node.Name, got, err, leader.Name)
			}
		}
		return nil
	})
	return leader
}

func TestSentinelClientOfGoRedisOutlivesItsNode(t *testing.T) {
	t.Parallel()
	cluster, leader, addrs := startSentinels(t)
	ctx, survivors := patient(t), cluster.Except(leader)
	// It is given only the node that dies, and has to learn of the others.
	client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "raftlist", SentinelAddrs: addrs[:1],
		Password: sentinelPassword, SentinelPassword: sentinelPassword})
	defer func() { _ = client.Close() }()
	must(t, client.RPush(ctx, "jobs", "before").Err())

	listener := dial(t, survivors[0].Addr)
	expect(t, listener, "OK", "AUTH", sentinelPassword)
	expect(t, listener, "(nil)", "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "mymaster")
	expect(t, listener, "[]", "SENTINEL", "REPLICAS", "raftlist")
	expect(t, listener, "[subscribe +switch-master 1]", "SUBSCRIBE", "+switch-master")
	leader.Kill()
	eventually(t, func() error { return client.LLen(ctx, "jobs").Err() })
	if length, err := client.RPush(ctx, "jobs", "after").Result(); length != 2 {
		t.Fatalf("got %d, %v; want 2 elements", length, err)
	}

	successor := agreedMaster(t, cluster, survivors)
	expectReplies(t, listener, "[message +switch-master raftlist localhost "+clientPort(leader)+" localhost "+clientPort(successor)+"]")
}
