package e2e

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

const clusterPassword = "sesame"

func clusterPortOf(n *localcluster.Node) string {
	return strings.TrimPrefix(n.ClusterAddr, "127.0.0.1:")
}

// offeredBy returns the addresses that a node gives cluster-mode clients, the master's first.
func offeredBy(t *testing.T, node *localcluster.Node) (addrs []string, err error) {
	slots, err := respclient.Dialer{Password: node.Password}.Once(patient(t), node.ClusterAddr, "CLUSTER", "SLOTS")
	if err != nil {
		return nil, err
	}
	for _, member := range slots.Items[0].Items[2:] {
		addrs = append(addrs, net.JoinHostPort(string(member.Items[0].Text), fmt.Sprint(member.Items[1].Int)))
	}
	return addrs, nil
}

// waitOffered waits until the nodes offer each other and no more, and agree on the master, which it returns.
func waitOffered(t *testing.T, nodes ...*localcluster.Node) (master *localcluster.Node) {
	t.Helper()
	eventually(t, func() error {
		var first []string
		for _, node := range nodes {
			addrs, err := offeredBy(t, node)
			if first == nil {
				first = addrs
			}
			if len(addrs) != len(nodes) || !slices.Equal(addrs, first) || !slices.Contains(addrs, node.ClusterAddr) {
				return fmt.Errorf("%s offers %q (%v), and %s %q", node.Name, addrs, err, nodes[0].Name, first)
			}
			if addrs[0] == node.ClusterAddr {
				master = node
			}
		}
		return nil
	})
	return master
}

// startShard returns three nodes with cluster ports and a password, and their master.
func startShard(t *testing.T) (cluster *localcluster.Cluster, master *localcluster.Node) {
	t.Helper()
	cluster = startClusterWith(t, localcluster.Config{Nodes: 3, ClusterPorts: true, Password: clusterPassword})
	return cluster, waitOffered(t, cluster.Nodes...)
}

// startProxiedShard is startShard under faults, and without the password.
func startProxiedShard(t *testing.T) (cluster *faults.Cluster, master *localcluster.Node) {
	t.Helper()
	cluster = startProxiedClusterWith(t, localcluster.Config{Nodes: 3, ClusterPorts: true}, faults.Options{})
	return cluster, waitOffered(t, cluster.Nodes...)
}

// clusterClient is given only one node, and has to learn of the others.
func clusterClient(t *testing.T, node *localcluster.Node) *redis.ClusterClient {
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{node.ClusterAddr}, Password: node.Password})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestClusterPort(t *testing.T) {
	together(t, map[string]func(*testing.T){
		"go-redis outlives its node":           goRedisClusterOutlivesItsNode,
		"go-redis moves to the majority":       goRedisClusterMovesToTheMajority,
		"a member without it is never offered": memberWithoutClusterPortIsNotOffered,
		"dev has it, or does without":          devHasClusterPortsIfFree,
	})
}

func goRedisClusterOutlivesItsNode(t *testing.T) {
	_, master := startShard(t)
	ctx, client := patient(t), clusterClient(t, master)
	must(t, client.RPush(ctx, "{q}:ready", "before").Err())
	master.Kill()
	eventually(t, func() error { return client.LLen(ctx, "{q}:ready").Err() })
	_, err := client.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.RPush(ctx, "{q}:ready", "after")
		return pipe.LMove(ctx, "{q}:ready", "{q}:working", "LEFT", "RIGHT").Err()
	})
	must(t, err)
	if got := fmt.Sprint(client.LRange(ctx, "{q}:working", 0, -1).Val(), client.LRange(ctx, "{q}:ready", 0, -1).Val()); got != "[before] [after]" {
		t.Errorf("got %s", got)
	}
}

func goRedisClusterMovesToTheMajority(t *testing.T) {
	cluster, master := startProxiedShard(t)
	ctx, worker := patient(t), clusterClient(t, master)
	popped := make(chan *redis.StringSliceCmd, 1)
	go func() { popped <- worker.BLPop(ctx, 0, "q") }()
	waitBlocked(t, master.Addr, 1)
	cluster.Isolate(master)
	other := cluster.Except(master)[0]
	must(t, other.WaitReady(ctx))
	expectLine(t, dial(t, other.Addr), "1", "RPUSH q job")
	select {
	case pop := <-popped:
		if got, err := pop.Result(); fmt.Sprint(got) != "[q job]" {
			t.Fatalf("got %v, %v; want the job", got, err)
		}
	case <-ctx.Done():
		t.Fatal("the blocked call stayed with the node that is cut off")
	}
	if info, err := dial(t, master.ClusterAddr).Do("CLUSTER", "INFO"); !strings.Contains(info.String(), "cluster_state:fail") {
		t.Errorf("the node that is cut off says %s, %v", info, err)
	}
	cluster.HealNetwork()
	waitOffered(t, cluster.Nodes...)
}

func memberWithoutClusterPortIsNotOffered(t *testing.T) {
	cluster, master := startShard(t)
	former := cluster.Except(master)[0]
	former.ClusterAddr = ""
	must(t, former.Restart())
	must(t, former.WaitReady(patient(t)))
	master = waitOffered(t, cluster.Except(former)...)
	if nodes, err := clusterClient(t, master).ClusterNodes(patient(t)).Result(); strings.Count(nodes, "\n") != 2 {
		t.Errorf("got %q, %v; want two nodes", nodes, err)
	}
}

func devHasClusterPortsIfFree(t *testing.T) {
	port := freePorts(t, 1)
	clusterPort := port + localcluster.ClusterPortOffset
	dev := start(t, devOn(t, port, "--nodes", "1"))
	dev.waitFor(fmt.Sprint("redis-cli -c -p ", clusterPort))
	expect(t, dial(t, localcluster.Loopback(clusterPort)), "12739", "CLUSTER", "KEYSLOT", "123456789")

	port = freePorts(t, 1)
	occupy(t, port+localcluster.ClusterPortOffset)
	start(t, devOn(t, port, "--nodes", "1")).waitFor(`Cluster mode: +off \(.*in use`)
	expect(t, dial(t, localcluster.Loopback(port)), "1", "RPUSH", "jobs", "a")
}
