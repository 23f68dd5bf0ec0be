package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// patience bounds every wait. It is long because it only ends a failing test.
const patience = 30 * time.Second

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits until check returns nil.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("after %v: %v", patience, err)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// startCluster returns a ready cluster on free ports.
func startCluster(t *testing.T, nodes int) *localcluster.Cluster {
	t.Helper()
	return startClusterWith(t, localcluster.Config{Nodes: nodes})
}

// startClusterWith fills in the binary and folder.
func startClusterWith(t *testing.T, config localcluster.Config) *localcluster.Cluster {
	t.Helper()
	config.Binary, config.Dir = binary, t.TempDir()
	cluster, err := localcluster.Start(config)
	must(t, err)
	supervise(t, cluster, cluster.Close)
	return cluster
}

// startProxiedCluster returns a ready cluster of three, into which faults can be injected.
func startProxiedCluster(t *testing.T, options faults.Options) *faults.Cluster {
	t.Helper()
	return startProxiedClusterWith(t, localcluster.Config{Nodes: 3}, options)
}

// startProxiedClusterWith fills in the binary and folder.
func startProxiedClusterWith(t *testing.T, config localcluster.Config, options faults.Options) *faults.Cluster {
	t.Helper()
	config.Binary, config.Dir = binary, t.TempDir()
	cluster, err := faults.Start(config, options)
	if errors.Is(err, faults.ErrUnsupported) {
		t.Skip(err)
	}
	must(t, err)
	supervise(t, cluster.Cluster, cluster.Close)
	return cluster
}

// supervise waits until a cluster is ready, and stops it with the test. The test fails
// if a node panics or has a data race, and a failed test prints the nodes' logs.
func supervise(t *testing.T, cluster *localcluster.Cluster, stop func()) {
	t.Helper()
	t.Cleanup(func() {
		stop()
		for _, node := range cluster.Nodes {
			log, err := os.ReadFile(node.LogPath)
			must(t, err)
			checkLog(t, node.Name, string(log))
		}
	})
	must(t, cluster.WaitReady(patient(t)))
}

func checkLog(t *testing.T, name, log string) {
	for _, sign := range []string{"WARNING: DATA RACE", "panic: ", "fatal error: "} {
		if strings.Contains(log, sign) {
			t.Errorf("%s logged %q", name, sign)
		}
	}
	if t.Failed() {
		t.Logf("log of %s:\n%s", name, log)
	}
}

// roles waits for a leader and returns it and all other nodes.
func roles(t *testing.T, cluster *localcluster.Cluster) (leader *localcluster.Node, followers []*localcluster.Node) {
	t.Helper()
	leader, err := cluster.WaitLeader(patient(t))
	must(t, err)
	return leader, cluster.Except(leader)
}

func killAll(nodes ...*localcluster.Node) {
	for _, node := range nodes {
		node.Kill()
	}
}

func wipeAll(t *testing.T, nodes ...*localcluster.Node) {
	t.Helper()
	for _, node := range nodes {
		must(t, node.Wipe())
	}
}

func startAll(t *testing.T, nodes ...*localcluster.Node) {
	t.Helper()
	for _, node := range nodes {
		must(t, node.Start())
	}
}

// dial connects for the rest of the test, with patience as the deadline.
func dial(t *testing.T, addr string) *respclient.Conn {
	t.Helper()
	conn, err := respclient.Dial(patient(t), addr)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// expect runs a command and compares the short form of its reply, such as "[a b]".
func expect(t *testing.T, conn *respclient.Conn, want string, command ...string) {
	t.Helper()
	if reply, err := conn.Do(command...); err != nil || reply.String() != want {
		t.Fatalf("%q: got %s, %v; want %s", command, reply, err, want)
	}
}

// waitBlocked waits until exactly so many of a node's clients are in line.
func waitBlocked(t *testing.T, addr string, clients int) {
	t.Helper()
	ctx := patient(t)
	eventually(t, func() error {
		fields, err := respclient.Info(ctx, addr, "clients")
		if got := fields["blocked_clients"]; err == nil && got != fmt.Sprint(clients) {
			return fmt.Errorf("%s has %s blocked clients, want %d", addr, got, clients)
		}
		return err
	})
}

// waitLogged waits for a match in the log of a node's latest process.
func waitLogged(t *testing.T, node *localcluster.Node, pattern string) {
	t.Helper()
	(&transcript{t: t, output: node.Process().Output}).waitFor(pattern)
}

// waitAllVote waits until every node counts all nodes as voters.
func waitAllVote(t *testing.T, cluster *localcluster.Cluster) {
	t.Helper()
	eventually(t, func() error {
		for i, status := range cluster.Statuses(t.Context()) {
			if status.Voters != len(cluster.Nodes) {
				return fmt.Errorf("%s counts %d voters", cluster.Nodes[i].Name, status.Voters)
			}
		}
		return nil
	})
}

// waitVoters is waitAllVote after a write has committed through every node.
func waitVoters(t *testing.T, cluster *localcluster.Cluster) {
	t.Helper()
	must(t, cluster.WaitReady(patient(t)))
	waitAllVote(t, cluster)
}

// waitFullStrength is waitVoters, and then waitSameState for all nodes.
func waitFullStrength(t *testing.T, cluster *localcluster.Cluster) {
	t.Helper()
	waitVoters(t, cluster)
	waitSameState(t, cluster.Nodes...)
}

// waitSameState waits until the nodes are at one index, and fails if their states differ there.
func waitSameState(t *testing.T, nodes ...*localcluster.Node) {
	t.Helper()
	ctx := patient(t)
	eventually(t, func() error {
		digests := make(map[int64]string)
		for _, node := range nodes {
			index, digest, err := node.Digest(ctx)
			if err != nil {
				return err
			}
			if other, ok := digests[index]; ok && other != digest {
				t.Fatalf("at index %d %s has digest %s, another node %s", index, node.Name, digest, other)
			}
			digests[index] = digest
		}
		if len(digests) > 1 {
			return fmt.Errorf("the nodes are at different indexes: %v", digests)
		}
		return nil
	})
}
