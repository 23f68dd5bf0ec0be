package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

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

// startClusterWith fills in the binary and folder. The test fails if a node
// panics or has a data race, and a failed test prints the nodes' logs.
func startClusterWith(t *testing.T, config localcluster.Config) *localcluster.Cluster {
	t.Helper()
	config.Binary, config.Dir = binary, t.TempDir()
	cluster, err := localcluster.Start(config)
	must(t, err)
	t.Cleanup(func() {
		cluster.Close()
		for _, node := range cluster.Nodes {
			log, err := os.ReadFile(node.LogPath)
			must(t, err)
			checkLog(t, node.Name, string(log))
		}
	})
	must(t, cluster.WaitReady(patient(t)))
	return cluster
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
