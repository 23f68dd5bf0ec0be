package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/hashicorp/raft"

	"raftlist/fsm"
	"raftlist/fsm/block"
	"raftlist/fsm/entry"
)

// sealingNode is a directory and its live machine, which seals even short lists.
type sealingNode struct {
	t       *testing.T
	dir     *Dir
	machine *fsm.Machine
}

func newSealingNode(t *testing.T) *sealingNode {
	n := &sealingNode{t: t, dir: open(t, t.TempDir()), machine: fsm.New()}
	n.dir.blocks.SealBy(func(_, _ int64) int { return 256 })
	n.machine.SealInto(n.dir.blocks)
	n.machine.SetMembers(1, []uint64{1})
	return n
}

// newBackloggedNode has sealed a list of that name.
func newBackloggedNode(t *testing.T, key string) *sealingNode {
	n := newSealingNode(t)
	must(t, n.dir.RaiseVersion(blocksVersion))
	n.fill(key)
	if n.stored() == 0 {
		t.Fatal("nothing was sealed")
	}
	return n
}

func (n *sealingNode) run(line string) {
	index := n.machine.Index() + 1
	ops := entry.Ops(nil).Append(entry.Op{Commands: []entry.Command{{Args: bytes.Fields([]byte(line))}}})
	batch := entry.Batch{ID: entry.BatchID{Node: 1, Boot: 1, Seq: index}, Profile: &entry.Profile{MemoryBytes: 1 << 30}, Runs: []entry.Run{{Conn: 1, Ops: ops}}}
	n.machine.Apply(index, entry.Entry{Version: entry.Newest, Batches: []entry.Batch{batch}}, func(entry.BatchID) bool { return false })
}

func (n *sealingNode) fill(key string) {
	for i := range 40 {
		n.run(fmt.Sprintf("RPUSH %s %s%d", key, strings.Repeat(key, 100/len(key)), i))
	}
}

func (n *sealingNode) sink(index uint64) raft.SnapshotSink {
	_, transport := raft.NewInmemTransport("")
	sink, err := n.dir.Snapshots().Create(raft.SnapshotVersionMax, index, 1, raft.Configuration{}, 1, transport)
	must(n.t, err)
	return sink
}

// freeze returns the rest of a local snapshot.
func (n *sealingNode) freeze() (save func() error) {
	frozen, index := n.dir.blocks.Freeze(n.machine), n.machine.Index()
	return func() error {
		sink := n.sink(index)
		if err := frozen.Save(sink, sink); err != nil {
			return errors.Join(err, sink.Cancel())
		}
		return sink.Close()
	}
}

func (n *sealingNode) snapshot() { must(n.t, n.freeze()()) }

func (n *sealingNode) openSnapshot() *snapshotFile {
	_, file, err := n.dir.Snapshots().Open(n.dir.snapshots.newestID())
	must(n.t, err)
	n.t.Cleanup(func() { _ = file.Close() })
	return file.(*snapshotFile)
}

func (n *sealingNode) load() {
	var err error
	n.machine, err = n.dir.blocks.Load(n.openSnapshot())
	must(n.t, err)
}

func (n *sealingNode) restart() {
	n.dir = reopen(n.t, n.dir)
	n.load()
}

// transfer takes a snapshot, and returns what another node would be sent.
func (n *sealingNode) transfer() []byte {
	n.snapshot()
	data, size, done, err := n.openSnapshot().Transfer()
	must(n.t, err)
	defer done()
	sent, err := io.ReadAll(data)
	if err != nil || int64(len(sent)) != size {
		n.t.Fatalf("%d bytes of a stated %d: %v", len(sent), size, err)
	}
	return sent
}

func (n *sealingNode) stored() int64 { return n.dir.blocks.Usage().Stored }

func (n *sealingNode) digest() uint64 { return n.machine.Snapshot().DataDigest() }

// wantNoGarbage also reads every block.
func (n *sealingNode) wantNoGarbage(digest uint64) {
	n.t.Helper()
	if used := len(n.machine.Snapshot().Blocks()); n.stored() != int64(used) {
		n.t.Fatalf("%d blocks are stored, and %d in use", n.stored(), used)
	}
	if got := n.digest(); got != digest {
		n.t.Fatalf("the digest is %x, want %x", got, digest)
	}
}

func TestTheDefaultPolicySealsOnlyLongValuesOfALargeBacklog(t *testing.T) {
	for _, c := range []struct {
		memory, value, backlog int64
		want                   int
	}{
		{8 << 30, 31 << 20, 31 << 20, 0},
		{256 << 20, 1 << 20, 9 << 20, 16 << 10},
		{256 << 20, 8 << 20, 9 << 20, 32 << 10},
		{8 << 30, block.Allowance, 1 << 30, 0},
		{8 << 30, 128 << 20, 128 << 20, 128 << 10},
		{8 << 30, 10 << 30, 10 << 30, 256 << 10},
	} {
		if got := DefaultSealPolicy(c.memory)(c.value, c.backlog); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestADirectoryOfVersionOneGetsNoBlocks(t *testing.T) {
	n := newSealingNode(t)
	n.fill("q")
	var plain bytes.Buffer
	_, err := n.machine.Snapshot().Encode(&plain)
	must(t, err)
	if !bytes.Equal(n.transfer(), plain.Bytes()) {
		t.Error("the snapshot is not the plain encoding")
	}
	if _, err := os.Stat(n.dir.guard.path(blocksFolder)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder of blocks: %v", err)
	}
}

func TestASnapshotFreesOnlyWhatNothingCanRead(t *testing.T) {
	n := newBackloggedNode(t, "deleted")
	n.fill("kept")
	n.run("DEL deleted")
	save, frozen := n.freeze(), n.digest()
	n.fill("later")
	must(t, save())
	n.wantNoGarbage(n.digest())
	n.restart()
	n.wantNoGarbage(frozen)
}

func TestAHoldKeepsBlocksThroughSnapshots(t *testing.T) {
	n := newBackloggedNode(t, "q")
	state, digest, stored := n.machine.Snapshot(), n.digest(), n.stored()
	first, second := n.dir.blocks.Hold(), n.dir.blocks.Hold()
	n.fill("passing")
	n.run("DEL q passing")
	n.snapshot()
	first()
	first()
	if n.stored() != stored || state.DataDigest() != digest {
		t.Fatalf("%d of %d blocks are held", n.stored(), stored)
	}
	second()
	n.wantNoGarbage(n.digest())
}

func TestHoldsThatOverlapDoNotPassGarbageOn(t *testing.T) {
	n := newBackloggedNode(t, "drained")
	first := n.dir.blocks.Hold()
	n.run("DEL drained")
	n.fill("q")
	n.snapshot()
	defer n.dir.blocks.Hold()()
	_, _, done, err := n.openSnapshot().Transfer()
	must(t, err)
	defer done()
	first()
	n.wantNoGarbage(n.digest())
}

func TestATransferHoldsItsBlocksOnlyOnceItHasBegun(t *testing.T) {
	n := newBackloggedNode(t, "q")
	want, waiting := n.transfer(), n.openSnapshot()
	data, _, done, err := n.openSnapshot().Transfer()
	must(t, err)
	n.run("DEL q")
	n.snapshot()
	must(t, iotest.TestReader(data, want))
	done()
	_, _, _, err = waiting.Transfer()
	wantText(t, err, "no longer kept")
	n.wantNoGarbage(n.digest())
}

func TestANewMemberTakesATransferInPiecesOfAnySize(t *testing.T) {
	leader := newBackloggedNode(t, "q")
	sent := leader.transfer()
	for _, size := range []int{1, 100, len(sent)} {
		n := newSealingNode(t)
		sink := n.sink(1000)
		for piece := range slices.Chunk(sent, size) {
			if written, err := sink.Write(piece); err != nil || written != len(piece) {
				t.Fatalf("wrote %d of %d bytes: %v", written, len(piece), err)
			}
		}
		must(t, sink.Close())
		n.restart()
		if n.wantNoGarbage(leader.digest()); n.dir.Version() != blocksVersion {
			t.Errorf("the directory has blocks at version %d", n.dir.Version())
		}
	}
}

func TestTheOldMachineKeepsItsBlocksUntilAnInstallIsLoaded(t *testing.T) {
	leader, n := newBackloggedNode(t, "new"), newBackloggedNode(t, "old")
	sent := leader.transfer()
	sink := n.sink(1000)
	_, err := sink.Write(sent[:len(sent)/2])
	must(t, err)
	n.snapshot() // It is frozen after blocks have arrived, and does not name them.
	late := n.freeze()
	_, err = sink.Write(sent[len(sent)/2:])
	must(t, errors.Join(err, sink.Close()))

	n.fill("queued")
	n.dir.blocks.Hold()()
	if n.stored() != int64(len(n.machine.Snapshot().Blocks()))+leader.stored() {
		t.Fatalf("only %d blocks are stored", n.stored())
	}
	n.load()
	if err := late(); !errors.Is(err, ErrOvertaken) {
		t.Errorf("the old machine's snapshot: %v", err)
	}
	n.wantNoGarbage(leader.digest())
}

func TestAFailedInstallLeavesNothing(t *testing.T) {
	leader, n := newBackloggedNode(t, "new"), newBackloggedNode(t, "old")
	sent, digest := leader.transfer(), n.digest()
	onDisk, err := io.ReadAll(leader.openSnapshot())
	must(t, err)
	n.snapshot()
	const first = markerBytes + countBytes
	changed := func(at int) []byte {
		damaged := bytes.Clone(sent)
		damaged[at] ^= 0x80
		return damaged
	}
	for _, c := range []struct {
		data      []byte
		complaint string
	}{
		{sent[:first-1], "ends before"},
		{sent[:first+1], "ends before"},
		{sent[:len(sent)/2], "ends before"},
		{changed(first), "a size of"},
		{changed(first + blockHeaderBytes - 1), "arrived damaged"},
		{changed(first + blockHeaderBytes), "arrived damaged"},
		{onDisk, "without its blocks"},
	} {
		sink := n.sink(1000)
		if _, err = sink.Write(c.data); err == nil {
			err = sink.Close()
		}
		wantText(t, err, c.complaint)
		must(t, sink.Cancel())
		n.wantNoGarbage(digest)
		wantOnlySnapshot(t, n.dir, n.dir.snapshots.newestID())
	}

	_, err = n.sink(1000).Write(sent)
	must(t, errors.Join(err, n.dir.blocks.store.Sync()))
	n.restart()
	n.wantNoGarbage(digest)
}

func TestADirectoryWithoutItsBlocksIsRefused(t *testing.T) {
	n := newBackloggedNode(t, "q")
	n.snapshot()
	must(t, n.dir.Close())
	must(t, os.RemoveAll(n.dir.guard.path(blocksFolder)))
	wantRefused(t, n.dir.path, blocksFolder)
}
