//go:build external

package compare

import (
	"context"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"raftlist/cmd/internal/localcluster"
)

// patience bounds every wait, so that a missing reply fails instead of hanging.
const patience = 20 * time.Second

// servers has the addresses of the two servers.
type servers struct{ redis, raftlist string }

func startServers(t *testing.T) servers {
	dir := t.TempDir()
	binary, err := localcluster.Build(t.Context(), dir)
	check(t, err)
	cluster, err := localcluster.Start(localcluster.Config{Binary: binary, Dir: dir, Nodes: 1})
	check(t, err)
	t.Cleanup(func() {
		if node := cluster.Nodes[0]; !node.Running() {
			t.Errorf("raftlist ended:\n%s", node.Process().Output())
		}
		cluster.Close()
	})

	ports, err := localcluster.ReservePorts(1)
	check(t, err)
	t.Cleanup(ports.Release)
	// Redis ends a wait only on a tick of hz. With one long item in a small key it
	// would change encoding, and with it the text of some scores and, at random, the steps of a scan.
	redis, err := localcluster.StartProcess(exec.Command("redis-server", "--bind", "127.0.0.1",
		"--hash-max-listpack-value", "16384", "--set-max-listpack-value", "16384", "--zset-max-listpack-value", "16384",
		"--stream-node-max-entries", "1", // Redis then trims exactly with ~ too.
		"--port", strconv.Itoa(ports.First), "--dir", dir, "--save", "", "--hz", "500"), filepath.Join(dir, "redis.log"))
	check(t, err)
	t.Cleanup(redis.Kill)

	both := servers{localcluster.Loopback(ports.First), cluster.Nodes[0].Addr}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	check(t, redis.WaitServing(ctx, both.redis))
	check(t, cluster.WaitReady(ctx))
	return both
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
