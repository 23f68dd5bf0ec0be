package rebuild

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/block"
	"raftlist/node/store"
)

// backlogOf has queues that are each too short to be sealed by themselves.
func backlogOf(t *testing.T) *fsm.Machine {
	var commands []string
	for _, key := range strings.Fields("a b c d") {
		commands = append(commands, "RPUSH "+key+strings.Repeat(" "+strings.Repeat(key, 16<<10), 600))
	}
	m := machineAfter(1, append(commands, "Q.TAKE 1 a TIED")...)
	if m.Snapshot().Keys() != len(commands) {
		t.Fatal("the pushes were refused")
	}
	return m
}

func blockFiles(t *testing.T, data string) []string {
	files, err := filepath.Glob(filepath.Join(data, "blocks", "*.sst"))
	if err != nil || len(files) == 0 {
		t.Fatalf("%s has no blocks: %v", data, err)
	}
	return files
}

func surviving(t *testing.T, data string) *Survivor {
	s, err := OpenSurvivor(data, quiet)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func TestABacklogIsRestoredAndRecoveredAsBlocks(t *testing.T) {
	m, data, copied := backlogOf(t), t.TempDir(), filepath.Join(t.TempDir(), "copy")
	summary, err := Restore(saved(t, backupOf(t, m)), data, quiet)
	if must(t, err); summary.Digest != m.Snapshot().DataDigest() {
		t.Fatal("the backup's digest is not the data's")
	}
	m.ResetCluster(1, 2, 3)
	digest := m.Snapshot().DataDigest()

	s := surviving(t, data)
	if kept := s.dir.Blocks().KeptBytes(); s.Digest != digest || kept < 32<<20 {
		t.Fatalf("digest %x, want %x; %d bytes are in blocks", s.Digest, digest, kept)
	}
	must(t, errors.Join(s.Recover(copied, quiet), s.Close()))
	ours, err := os.Stat(blockFiles(t, data)[0])
	must(t, err)
	if theirs, err := os.Stat(blockFiles(t, copied)[0]); err != nil || !os.SameFile(ours, theirs) {
		t.Errorf("the copy takes room of its own: %v", err)
	}
	for _, path := range []string{data, copied} {
		s := surviving(t, path)
		if must(t, s.Close()); s.Digest != digest {
			t.Errorf("%s has digest %x, want %x", path, s.Digest, digest)
		}
	}

	file := blockFiles(t, data)[1]
	content, err := os.ReadFile(file)
	must(t, err)
	content[len(content)/2] ^= 1
	must(t, os.WriteFile(file, content, 0o600))
	if _, err := OpenSurvivor(data, quiet); err == nil || !strings.Contains(err.Error(), "blocks in "+data+" is damaged") {
		t.Errorf("with a damaged block: %v", err)
	}
}

// countedReads is a directory's store.
type countedReads struct {
	*store.Blocks
	read []block.Ref
}

func (c *countedReads) Read(ref block.Ref) []byte {
	c.read = append(c.read, ref)
	return c.Blocks.Read(ref)
}

// leavingClient takes only the start of a backup.
type leavingClient struct{ bytes.Buffer }

func (c *leavingClient) Write(data []byte) (int, error) {
	if c.Len() > 100 {
		return 0, errInterrupted
	}
	return c.Buffer.Write(data)
}

func TestABackupReadsEachBlockOnceAndStopsWithItsClient(t *testing.T) {
	var plain bytes.Buffer
	_, err := machineAfter(1, "RPUSH q"+strings.Repeat(" "+strings.Repeat("x", 4<<10), 1000)).Snapshot().Encode(&plain)
	must(t, err)
	dir, err := store.Open(t.TempDir(), store.Options{})
	must(t, err)
	defer func() { must(t, dir.Close()) }()
	must(t, dir.RaiseVersion(2))
	dir.Blocks().SealBy(store.DefaultSealPolicy(0))
	counted := &countedReads{Blocks: dir.Blocks()}
	m, err := fsm.Restore(&plain, counted, nil)
	must(t, err)
	all := m.Snapshot().Blocks()

	counted.read = nil
	if backupOf(t, m); len(all) == 0 || !slices.Equal(counted.read, all) {
		t.Errorf("%d reads of %d blocks", len(counted.read), len(all))
	}
	counted.read = nil
	if err := WriteBackup(&leavingClient{}, m.Snapshot(), 1); !errors.Is(err, errInterrupted) || len(counted.read) > len(all)/4 {
		t.Errorf("%d reads of %d blocks, and then: %v", len(counted.read), len(all), err)
	}
}
