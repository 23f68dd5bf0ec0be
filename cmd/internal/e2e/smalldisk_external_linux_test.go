//go:build external

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

const (
	smallDiskBytes = 200 << 20
	jobsAtOnce     = 256
)

// diskOf is where a node's own disk is mounted. Its data directory is a link to a folder there.
func diskOf(node *localcluster.Node) string { return node.DataDir + ".disk" }

// startOnSmallDisks needs root.
func startOnSmallDisks(t *testing.T, nodes int, logStore string) *localcluster.Cluster {
	mount := func(node *localcluster.Node, _ *exec.Cmd) {
		disk := diskOf(node)
		if errors.Is(os.Mkdir(disk, 0o700), os.ErrExist) {
			return
		}
		must(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, fmt.Sprint("size=", smallDiskBytes)))
		t.Cleanup(func() { must(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
		must(t, os.Mkdir(filepath.Join(disk, "data"), 0o700))
		must(t, os.Symlink(filepath.Join(disk, "data"), node.DataDir))
	}
	return startClusterWith(t, localcluster.Config{Nodes: nodes, Env: []string{"RAFTLIST_LOG_STORE=" + logStore}, Wrap: mount})
}

func freeBytes(t *testing.T, node *localcluster.Node) int64 {
	var stat syscall.Statfs_t
	must(t, syscall.Statfs(diskOf(node), &stat))
	return int64(stat.Bavail) * stat.Bsize
}

// numberedJobs pushes and pops jobs of 1 KiB, and knows which are in the queue.
type numberedJobs struct{ popped, pushed int }

func (numberedJobs) job(number int) string {
	return strings.Repeat(fmt.Sprintf("%015d ", number), 64)
}

// push returns the first error, or nil once the queue has so many bytes.
func (q *numberedJobs) push(t *testing.T, node *localcluster.Node, bytes int) error {
	for conn := dial(t, node.Addr); (q.pushed-q.popped)<<10 < bytes; q.pushed += jobsAtOnce {
		command := []string{"RPUSH", "q"}
		for i := range jobsAtOnce {
			command = append(command, q.job(q.pushed+i))
		}
		if _, err := conn.Do(command...); err != nil {
			return err
		}
	}
	return nil
}

func (q *numberedJobs) pushUntilRefused(t *testing.T, node *localcluster.Node) {
	t.Helper()
	err := q.push(t, node, smallDiskBytes)
	if queued := (q.pushed - q.popped) << 10; respclient.ErrorCode(err) != "OOM" || !strings.Contains(err.Error(), "maxdisk") || queued < smallDiskBytes/4 {
		t.Fatalf("with %d bytes queued: %v", queued, err)
	}
}

func (q *numberedJobs) drain(t *testing.T, node *localcluster.Node) {
	t.Helper()
	conn := dial(t, node.Addr)
	expect(t, conn, fmt.Sprint(q.pushed-q.popped), "LLEN", "q")
	for q.popped < q.pushed {
		reply, err := conn.Do("LPOP", "q", fmt.Sprint(jobsAtOnce))
		if err != nil || len(reply.Items) != jobsAtOnce {
			t.Fatalf("at job %d, got %d jobs: %v", q.popped, len(reply.Items), err)
		}
		for _, job := range reply.Strings() {
			if job != q.job(q.popped) {
				t.Fatalf("job %d is %.15s", q.popped, job)
			}
			q.popped++
		}
	}
}

func withEachLogStore(t *testing.T, test func(t *testing.T, logStore string)) {
	t.Parallel()
	for _, logStore := range []string{"wal", "bolt"} {
		t.Run(logStore, func(t *testing.T) {
			t.Parallel()
			test(t, logStore)
		})
	}
}

func TestABacklogNeverFillsASmallDisk(t *testing.T) {
	withEachLogStore(t, func(t *testing.T, logStore string) {
		cluster := startOnSmallDisks(t, map[string]int{"wal": 3, "bolt": 1}[logStore], logStore)
		leader, _ := roles(t, cluster)
		var q numberedJobs
		q.pushUntilRefused(t, leader)
		q.drain(t, leader)
		q.pushUntilRefused(t, leader)
		for _, node := range cluster.Nodes {
			if !node.Running() {
				t.Fatalf("%s has stopped", node.Name)
			}
		}
		killAll(cluster.Nodes...)
		startAll(t, cluster.Nodes...)
		waitFullStrength(t, cluster)
		q.drain(t, leader)
		waitSameState(t, cluster.Nodes...)
	})
}

// fillDisk writes a foreign file that takes all the free space, and returns a function that frees some of it.
func fillDisk(t *testing.T, node *localcluster.Node) (free func(bytes int64)) {
	file, err := os.OpenFile(filepath.Join(diskOf(node), "foreign"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(t, err)
	t.Cleanup(func() { must(t, file.Close()) })
	for piece := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(piece)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		t.Fatal(err)
	}
	return func(bytes int64) {
		info, err := file.Stat()
		must(t, err)
		must(t, file.Truncate(info.Size()-bytes))
	}
}

func TestFreeingALittleOfAFullDiskLetsConsumersDrain(t *testing.T) {
	const backlogBytes = 40 << 20
	withEachLogStore(t, func(t *testing.T, logStore string) {
		cluster := startOnSmallDisks(t, 1, logStore)
		node := cluster.Nodes[0]
		var q numberedJobs
		must(t, q.push(t, node, backlogBytes))
		eventually(t, func() error {
			_, err := os.Stat(filepath.Join(node.DataDir, "reserve"))
			return err
		})
		// These writes do not grow the data, so no limit refuses them.
		var free func(bytes int64)
		for conn, filler := dial(t, node.Addr), strings.Repeat("x", 256<<10); ; {
			free = fillDisk(t, node)
			if _, err := conn.Do("PUBLISH", "news", filler); err != nil {
				break
			}
		}
		expectFailure(t, node, "no space left on device", "free space")

		free(2 << 20)
		must(t, node.Start())
		must(t, cluster.WaitReady(patient(t)))
		if err := q.push(t, node, 2*backlogBytes); respclient.ErrorCode(err) != "OOM" {
			t.Fatalf("a producer got %v", err)
		}
		q.drain(t, node)
		eventually(t, func() error {
			if free := freeBytes(t, node); free < backlogBytes*3/4 {
				return fmt.Errorf("only %d bytes are free", free)
			}
			return nil
		})
	})
}

func TestASnapshotThatDoesNotFitWaitsForTheDataToShrink(t *testing.T) {
	t.Parallel()
	cluster := startOnSmallDisks(t, 1, "wal")
	node := cluster.Nodes[0]
	conn, value := dial(t, node.Addr), strings.Repeat("x", 1<<20)
	for i := range 8 {
		expect(t, conn, "OK", "SET", fmt.Sprint(i), value)
	}
	eventually(t, func() error { return hasSnapshot(node) })
	fillDisk(t, node)(4 << 20)
	for range 10 {
		_, err := conn.Do("PUBLISH", "news", value[:256<<10])
		must(t, err)
	}
	waitLogged(t, node, "no room")
	before := freeBytes(t, node)
	expect(t, conn, "OK", "FLUSHALL")
	eventually(t, func() error {
		if free := freeBytes(t, node); free < before+6<<20 {
			return fmt.Errorf("%d bytes are free, after %d", free, before)
		}
		return nil
	})
}
