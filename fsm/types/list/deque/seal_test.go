package deque

import (
	"bytes"
	"testing"

	"raftlist/fsm/block"
	"raftlist/fsm/block/blocktest"
	"raftlist/fsm/codec"
	"raftlist/fsm/undo"
)

const testBlockBytes = 64 << 10

// backlog is a deque that is sealed after each change, as the keyspace does it.
type backlog struct {
	Deque
	store *blocktest.Store
}

func newBacklog(end End, count, size int) *backlog {
	b := &backlog{store: blocktest.Sized(testBlockBytes)}
	for range count {
		b.Push(end, make([]byte, size), 0)
		b.settle()
	}
	return b
}

func (b *backlog) settle() { b.Seal(b.store, testBlockBytes) }

func TestAShortListStaysOutOfTheStore(t *testing.T) {
	if b := newBacklog(Right, block.Allowance/(100+ElementCost), 100); len(b.store.Blocks) > 0 {
		t.Fatalf("%d bytes made %d blocks", b.Bytes(), len(b.store.Blocks))
	}
}

func TestAFlowingBacklogIsWrittenOnceAndReadAhead(t *testing.T) {
	for _, size := range []int{100, 1000, 20_000, 300_000} {
		for _, in := range []End{Left, Right} {
			count := 3 << 20 / size
			b := newBacklog(in, count, size)
			for range 2 * count {
				b.Push(in, make([]byte, size), 0)
				b.settle()
				b.Pop(Left + Right - in)
				b.settle()
			}
			if pushed := 3 * count * size; b.store.WrittenBytes > pushed*102/100 || b.store.WrittenBytes < pushed*9/10 {
				t.Errorf("elements of %d bytes: wrote %d for %d pushed", size, b.store.WrittenBytes, pushed)
			}
			if expected, consumed := len(b.store.Expected), len(b.store.Blocks)*2/3; expected < consumed-2 {
				t.Errorf("elements of %d bytes: %d blocks were read ahead, of %d consumed", size, expected, consumed)
			}
		}
	}
}

func TestEditsInOrderRewriteEachBlockAboutOnce(t *testing.T) {
	b := newBacklog(Right, 20_000, 100)
	filled := b.store.WrittenBytes
	for index := range b.Len() {
		b.Set(index, make([]byte, 100))
		b.settle()
	}
	if rewritten := b.store.WrittenBytes - filled; rewritten > 2*filled {
		t.Fatalf("rewrote %d bytes of %d", rewritten, filled)
	}
}

func TestScatteredRemovalsLeaveNoTrailOfShortBlocks(t *testing.T) {
	b := newBacklog(Right, 1000, 4000)
	for i := 0; b.Len() > 150; i++ {
		b.Remove(i * 7919 % b.Len())
		b.settle()
	}
	blocks := 0
	for range b.Blocks {
		blocks++
	}
	if most := int(3 * b.sealedBytes / testBlockBytes); blocks > most {
		t.Fatalf("%d bytes lie in %d blocks", b.sealedBytes, blocks)
	}
}

func TestTrimmingAndItsUndoReadOnlyTheBlockThatIsCut(t *testing.T) {
	b := newBacklog(Right, 10_000, 1000)
	var log undo.Log
	b.Record(&log)
	b.Trim(Left, 9000, func(uint64) {})
	b.Record(nil)
	charged := log.Bytes
	if log.Revert(); b.Len() != 10_000 || b.store.Reads > 1 || charged > 2*block.Allowance {
		t.Fatalf("%d elements are back, after %d reads and a charge of %d bytes", b.Len(), b.store.Reads, charged)
	}
}

func TestDecodingSealsAsItGoes(t *testing.T) {
	stored := encode(t, &newBacklog(Right, 3000, 1000).Deque)
	r := codec.NewReader(bytes.NewReader(stored))
	r.SealInto(blocktest.Sized(testBlockBytes))
	d := Decode(r)
	if resident := d.Bytes() - d.sealedBytes; r.Finish() != nil || resident > block.Allowance || !bytes.Equal(encode(t, d), stored) {
		t.Fatalf("%d bytes are in memory, or the content differs: %v", resident, r.Err())
	}
}

func TestTheLogIsChargedInFullForWhatATrialAddsAndTrims(t *testing.T) {
	var d Deque
	var log undo.Log
	d.Record(&log)
	for range 3 {
		for range 4 {
			d.Push(Right, make([]byte, 1<<20), 0)
		}
		d.Set(0, nil) // From here on the log knows of the pushes.
		d.Trim(Left, 4, func(uint64) {})
	}
	if log.Bytes < 12<<20 {
		t.Fatalf("the log keeps 12 MiB alive, and is charged %d bytes", log.Bytes)
	}
}

func TestAStoreThatIsBehindGetsOnlyWhatPassesTheAllowance(t *testing.T) {
	const blockBytes = 16 << 10
	var d Deque
	store, behind := blocktest.Sized(blockBytes), true
	store.IsBehind = func() bool { return behind }
	for range 1000 {
		d.Push(Right, make([]byte, 1000), 0)
		if d.Seal(store, blockBytes); d.residentBytes() > block.Allowance || d.sealedBytes > block.Backlog(d.Bytes())+blockBytes {
			t.Fatalf("%d of %d bytes are sealed", d.sealedBytes, d.Bytes())
		}
	}
	behind = false
	if d.Seal(store, blockBytes); d.residentBytes() > residentBlocks*blockBytes {
		t.Fatalf("%d bytes stay in memory", d.residentBytes())
	}
}
