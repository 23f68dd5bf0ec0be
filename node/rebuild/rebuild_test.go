package rebuild

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/node/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func quiet(string) io.Writer { return io.Discard }

// machineAfter runs each command on a connection of its own, on a node that is also the cluster's id.
func machineAfter(node uint64, commands ...string) *fsm.Machine {
	m := fsm.New()
	m.SetMembers(1, []uint64{node})
	batch := entry.Batch{ID: entry.BatchID{Node: node, Boot: 1, Seq: 1}, Profile: &entry.Profile{}, Cluster: node}
	for i, command := range commands {
		op := entry.Op{Commands: []entry.Command{{Args: bytes.Fields([]byte(command))}}}
		batch.Runs = append(batch.Runs, entry.Run{Conn: uint64(i + 1), Ops: entry.Ops(nil).Append(op)})
	}
	m.Apply(node+1, entry.Entry{Version: entry.Newest, Time: entry.Time{Wall: int64(node)}, Batches: []entry.Batch{batch}}, func(entry.BatchID) bool { return false })
	return m
}

func backupOf(t *testing.T, m *fsm.Machine) []byte {
	var file bytes.Buffer
	must(t, WriteBackup(&file, m.Snapshot(), 1))
	return file.Bytes()
}

func saved(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "backup")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func expectEmpty(t *testing.T, dir string) {
	t.Helper()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Fatalf("left behind: %v, %v", left, err)
	}
}

func TestTheDigestIsOfTheDataAlone(t *testing.T) {
	digest := func(node uint64, commands ...string) uint64 {
		return machineAfter(node, append([]string{"RPUSH q a b"}, commands...)...).Snapshot().DataDigest()
	}
	if digest(1) != digest(2, "BLPOP other 0", "WATCH q") {
		t.Error("members, waiters, watches, time or index change the digest")
	}
	for _, change := range []string{"LSET q 0 c", "PEXPIRE q 5", "Q.POLICY SET q lease 5", "Q.PUSH q c DELAY 5"} {
		if digest(1) == digest(1, change) {
			t.Errorf("%s leaves the digest as it was", change)
		}
	}
}

func TestNoClientOfTheOldClusterIsKept(t *testing.T) {
	busy := machineAfter(7, "RPUSH q a", "BLPOP other 0", "WATCH q")
	idle := machineAfter(7, "RPUSH q a")
	if bytes.Equal(backupOf(t, busy), backupOf(t, idle)) {
		t.Fatal("the waiter and the watch are not in the state")
	}
	busy.ResetCluster(1, 8, 9)
	idle.ResetCluster(1, 8, 9)
	if !bytes.Equal(backupOf(t, busy), backupOf(t, idle)) || busy.Member(7) != (fsm.Member{}) || busy.Cluster() != 8 {
		t.Error("something of the old cluster is left")
	}
}

func TestEveryDamagedOrCutBackupIsRefused(t *testing.T) {
	good := backupOf(t, machineAfter(1, "RPUSH q a b", "SET k v", "Q.TAKE 1 q"))
	spoiled := [][]byte{append(bytes.Clone(good), 0), bytes.Repeat(good, 2)}
	for i := range good {
		flipped := bytes.Clone(good)
		flipped[i] ^= 1 << (i % 8)
		spoiled = append(spoiled, flipped, good[:i])
	}
	path, parent := saved(t, nil), t.TempDir()
	for i, content := range spoiled {
		must(t, os.WriteFile(path, content, 0o600))
		if _, err := Restore(path, filepath.Join(parent, "data"), quiet); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Fatalf("case %d: %v", i, err)
		}
		expectEmpty(t, parent)
	}
	_, err := Restore(saved(t, good), filepath.Join(parent, "data"), quiet)
	must(t, err)
}

type failing struct{}

var errInterrupted = errors.New("interrupted")

func (failing) Write([]byte) (int, error) { return 0, errInterrupted }

func TestAnInterruptedRestoreChangesNothing(t *testing.T) {
	path := saved(t, backupOf(t, machineAfter(1, "SET k v")))
	for _, last := range []string{"checking", "loading", "writing"} {
		for _, below := range []string{".", "new/data"} {
			parent := t.TempDir()
			_, err := Restore(path, filepath.Join(parent, below), func(step string) io.Writer {
				if step == last {
					return failing{}
				}
				return io.Discard
			})
			if !errors.Is(err, errInterrupted) {
				t.Fatalf("%s: %v", last, err)
			}
			expectEmpty(t, parent)
		}
	}
}

func TestEachRestoreHasItsOwnIds(t *testing.T) {
	path := saved(t, backupOf(t, machineAfter(1, "SET k v")))
	seen := map[uint64]bool{0: true, 1: true}
	for range 2 {
		data := t.TempDir()
		_, err := Restore(path, data, quiet)
		must(t, err)
		dir, err := store.OpenExisting(data)
		must(t, err)
		for _, id := range []uint64{dir.Identity().Cluster, dir.Identity().Node} {
			if seen[id] {
				t.Errorf("id %d is not new", id)
			}
			seen[id] = true
		}
		must(t, dir.Close())
	}
}
