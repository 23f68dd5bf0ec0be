//go:build external

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

var lifecycleMiB = flag.Int("backlog-mib", 128, "the size of the backlog in TestABacklogOnDiskOutlastsRestartsInstallsAndBackups")

func pushMiB(t *testing.T, node *localcluster.Node, key string, mib int) {
	conn, random, job := dialForLong(t, node.Addr), rand.NewChaCha8([32]byte{}), make([]byte, 1<<10)
	for range mib {
		command := []string{"RPUSH", key}
		for range 1 << 10 {
			_, _ = random.Read(job) // It never fails.
			command = append(command, string(job))
		}
		_, err := conn.Do(command...)
		must(t, err)
	}
}

func blockFigure(t *testing.T, node *localcluster.Node, field string) int {
	fields, err := respclient.Info(patient(t), node.Addr, "persistence")
	must(t, err)
	return number(t, fields[field])
}

func TestABacklogOnDiskOutlastsRestartsInstallsAndBackups(t *testing.T) {
	cluster := startCluster(t, 3)
	expectOnDisk := func(nodes ...*localcluster.Node) {
		t.Helper()
		for _, node := range nodes {
			if stored, pushed := blockFigure(t, node, "blocks_stored_bytes"), *lifecycleMiB<<20; stored < pushed*9/10 || stored > pushed*11/10 {
				t.Fatalf("%s has %d bytes in blocks, of %d", node.Name, stored, pushed)
			}
		}
	}
	pushMiB(t, cluster.Nodes[0], "backlog", *lifecycleMiB)
	eventually(t, func() error { return hasSnapshot(cluster.Nodes[0]) })
	_, before := backUp(t, cluster.Nodes[0].Addr)

	killAll(cluster.Nodes...)
	began := time.Now()
	startAll(t, cluster.Nodes...)
	waitVoters(t, cluster)
	t.Logf("the restart took %v", time.Since(began))
	leader, followers := roles(t, cluster)
	file, digest := backUp(t, followers[1].Addr)
	if digest != before {
		t.Fatalf("the digest was %s and is %s", before, digest)
	}

	wiped := followers[0]
	producers, stop := startProducers(t, cluster.Except(wiped))
	wipeAll(t, wiped)
	startAll(t, wiped)
	waitVoters(t, cluster)
	stop()
	waitSameState(t, cluster.Nodes...)
	expectEachOnceInOrder(t, listed(t, wiped, "q"), producers)
	expectOnDisk(cluster.Nodes...)
	if written := blockFigure(t, wiped, "total_blocks_written_bytes"); written > *lifecycleMiB<<20*11/10 {
		t.Errorf("the wiped node wrote %d bytes of blocks", written)
	}

	expectLine(t, dial(t, leader.Addr), "2", "DEL backlog q")
	for _, node := range cluster.Nodes {
		eventually(t, func() error {
			if files, err := filepath.Glob(filepath.Join(node.DataDir, "blocks", "*.sst")); err != nil || len(files) > 0 {
				return fmt.Errorf("%s is left with %d files of blocks: %v", node.Name, len(files), err)
			}
			return nil
		})
	}

	wipeAll(t, cluster.Nodes...)
	restoreInto(t, file, wiped.DataDir)
	must(t, os.Remove(file))
	start(t, raftlist(t, "recover", "--yes", "--data", wiped.DataDir, "--copy", filepath.Join(t.TempDir(), "copy"))).expectExit(0, digest)
	startAll(t, cluster.Nodes...)
	waitFullStrength(t, cluster)
	expectOnDisk(cluster.Nodes...)
	if reply, err := leader.Do(patient(t), "RPUSH", "backlog", strings.Repeat("j", 1<<10)); err != nil || int(reply.Int) != *lifecycleMiB<<10+1 {
		t.Errorf("a push to the restored backlog: %s, %v", reply, err)
	}
}
