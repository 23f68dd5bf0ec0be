package e2e

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const digestLine = `data digest: ([0-9a-f]{16})\n`

// backUp returns the new file and the digest that was printed.
func backUp(t *testing.T, addr string) (file, digest string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "backup")
	backup := start(t, raftlist(t, "backup", file, "--addr", addr))
	backup.expectExit(0)
	return file, backup.waitFor(digestLine)[0]
}

func restoreInto(t *testing.T, file, data string) {
	t.Helper()
	start(t, raftlist(t, "restore", file, "--data", data)).expectExit(0, "new cluster")
}

func TestBackupAndRecovery(t *testing.T) {
	together(t, map[string]func(*testing.T){
		"under load into a new cluster": backupUnderLoad,
		"restored on every node":        restoredEverywhere,
		"failures change nothing":       failedBackups,
		"from one survivor":             recoverFromSurvivor,
	})
}

func backupUnderLoad(t *testing.T) {
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	conn := dial(t, leader.Addr)
	expectLine(t, conn, "600001", "SETRANGE large 600000 x") // The backup takes several replies.
	expectLine(t, conn, "1", "RPUSH jobs a")
	receipt := take(t, conn, "jobs a 1", "1 jobs LEASE "+anHour)
	block(t, followers[1], 1, "BLPOP later 0")
	producers, stop := startProducers(t, cluster.Nodes)
	waitProgress(t, producers)
	var before []int
	for _, p := range producers {
		before = append(before, int(p.acknowledged.Load()))
	}
	file, digest := backUp(t, followers[0].Addr)
	stop()
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 {
		t.Errorf("the file is not private: %v, %v", info, err)
	}

	// The hardest order: the lowest address is empty and runs first.
	wipeAll(t, cluster.Nodes...)
	restored := cluster.Nodes[2]
	restoreInto(t, file, restored.DataDir)
	startAll(t, cluster.Except(restored)...)
	waitLogged(t, cluster.Nodes[0], "might hold data")
	must(t, restored.Start())
	waitFullStrength(t, cluster)
	restored.Kill()
	joined := cluster.Nodes[0]
	must(t, joined.WaitReady(patient(t)))
	if _, again := backUp(t, joined.Addr); again != digest {
		t.Errorf("the digest was %s and is %s", digest, again)
	}
	stored := listed(t, joined, "q")
	for i, p := range producers {
		own := slices.DeleteFunc(slices.Clone(stored), func(id string) bool { return !strings.HasPrefix(id, p.prefix) })
		if len(own) < before[i] || !slices.Equal(own, numbered(p.prefix, len(own))) {
			t.Errorf("%s had %d pushes answered before the backup, which has %v", p.prefix, before[i], own)
		}
	}
	conn = dial(t, joined.Addr)
	expectLine(t, conn, "0", "Q.ACK jobs "+receipt)
	waitQueue(t, conn, "jobs", "leased 1")
	waitQueue(t, conn, "later", "waiting 0")
}

func restoredEverywhere(t *testing.T) {
	cluster := startCluster(t, 3)
	first, rest := cluster.Nodes[1], cluster.Except(cluster.Nodes[1])
	expectLine(t, dial(t, first.Addr), "1", "RPUSH q a")
	file, _ := backUp(t, first.Addr)
	wipeAll(t, cluster.Nodes...)
	for _, node := range cluster.Nodes {
		restoreInto(t, file, node.DataDir)
	}
	must(t, first.Start())
	must(t, first.WaitReady(patient(t)))
	waitLogged(t, first, "set a voter")
	for _, node := range rest {
		must(t, node.Start())
		(&program{Process: node.Process(), t: t}).expectExit(1, "start all others with empty data directories")
	}
	wipeAll(t, rest...)
	startAll(t, rest...)
	waitFullStrength(t, cluster)
	expectSameElements(t, listed(t, rest[0], "q"), []string{"a"})
}

// answerOnce pretends to be a node whose answer to a backup is the given bytes.
func answerOnce(t *testing.T, answer string) (addr string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		for _, reply := range []string{"+PONG\r\n", answer} {
			_, _ = conn.Read(make([]byte, 100))
			_, _ = conn.Write([]byte(reply))
		}
		_ = conn.Close()
	}()
	return listener.Addr().String()
}

func failedBackups(t *testing.T) {
	cluster := startCluster(t, 3)
	node := cluster.Nodes[0]
	file, _ := backUp(t, node.Addr)
	good, err := os.ReadFile(file)
	must(t, err)
	start(t, raftlist(t, "restore", file, "--data", node.DataDir)).expectExit(1, "in use")
	start(t, raftlist(t, "recover", "--yes", "--data", node.DataDir)).expectExit(1, "in use")
	killAll(cluster.Except(node)...)
	start(t, raftlist(t, "restore", file, "--data", cluster.Nodes[1].DataDir)).expectExit(1, "not empty")
	start(t, raftlist(t, "recover", "--yes", "--data", filepath.Dir(file))).expectExit(1, "not a raftlist data directory")

	half := fmt.Sprintf("$%d\r\n%s\r\n", len(good)/2, good[:len(good)/2])
	for addr, complaint := range map[string]string{
		node.Addr:                     "majority",
		answerOnce(t, half):           "did not send all",
		answerOnce(t, half+"+OK\r\n"): "damaged or cut short",
	} {
		start(t, raftlist(t, "backup", file, "--addr", addr)).expectExit(1, complaint)
	}
	kept, err := os.ReadFile(file)
	must(t, err)
	if beside, _ := os.ReadDir(filepath.Dir(file)); !bytes.Equal(kept, good) || len(beside) != 1 {
		t.Errorf("the earlier backup has changed, or is not alone in %v", beside)
	}
}

func recoverFromSurvivor(t *testing.T) {
	cluster := startCluster(t, 3)
	survivor, lost := cluster.Nodes[1], cluster.Except(cluster.Nodes[1])
	conn := dial(t, survivor.Addr)
	expectLine(t, conn, "3", "RPUSH jobs done leased tied")
	expectLine(t, conn, "1", "Q.ACK jobs "+take(t, conn, "jobs done 1", "1 jobs LEASE "+anHour))
	receipt := take(t, conn, "jobs leased 1", "1 jobs LEASE "+anHour)
	take(t, conn, "jobs tied 1", "1 jobs TIED LEASE "+anHour)
	waitSameState(t, cluster.Nodes...)
	_, digest := backUp(t, survivor.Addr)
	killAll(cluster.Nodes...)

	copied := filepath.Join(t.TempDir(), "copy")
	start(t, raftlist(t, "recover", "--data", survivor.DataDir)).expectExit(1, "--yes", digest)
	start(t, raftlist(t, "recover", "--yes", "--data", survivor.DataDir, "--copy", t.TempDir())).expectExit(1, "nothing was changed")
	start(t, raftlist(t, "recover", "--yes", "--data", survivor.DataDir, "--copy", copied)).expectExit(0, digest)
	start(t, raftlist(t, "recover", "--data", copied)).expectExit(1, digest)

	must(t, survivor.Start())
	must(t, survivor.WaitReady(patient(t)))
	conn = dial(t, survivor.Addr)
	expectLine(t, conn, "0", "Q.ACK jobs "+receipt)
	waitQueue(t, conn, "jobs", "ready 1", "leased 1", "total-acknowledged 1")
	must(t, lost[0].Start())
	waitLogged(t, lost[0], "another cluster")
	expectLine(t, conn, "2", "RPUSH jobs new")

	wipeAll(t, lost...)
	startAll(t, lost...)
	waitFullStrength(t, cluster)
	expectSameElements(t, listed(t, lost[0], "jobs"), []string{"tied", "new"})
}
