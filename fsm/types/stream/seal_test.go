package stream

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"raftlist/fsm/block"
	"raftlist/fsm/block/blocktest"
	"raftlist/fsm/codec"
	"raftlist/fsm/undo"
)

const testBlockBytes = 64 << 10

// settle seals as the keyspace does after a command.
func settle(t *testing.T, s *stream, store *blocktest.Store) {
	if blockBytes := store.BlockBytes(0, 0); blockBytes > 0 {
		if s.Seal(store, blockBytes); s.residentBytes() > int64(residentBlocks*blockBytes) {
			t.Fatalf("%d bytes are in memory, with blocks of %d", s.residentBytes(), blockBytes)
		}
	}
}

func checkIndex(t *testing.T, s *stream) {
	var chunks []run
	var bound entryID
	var charged, sealedBytes int64
	for r := range s.runs.Scan {
		if !bound.before(r.firstID()) || r.bound.before(r.lastID()) {
			t.Fatalf("a run from %v to %v lies between the bounds %v and %v", r.firstID(), r.lastID(), bound, r.bound)
		}
		if bound, charged = r.bound, charged+r.bytes(); r.sealed != nil {
			sealedBytes += r.bytes()
		} else {
			chunks = append(chunks, r)
		}
	}
	if charged != s.bytes || sealedBytes != s.sealedBytes || s.unsealed != nil && !slices.Equal(chunks, s.unsealed.Items()) {
		t.Fatalf("the index has %d chunks, and %d of %d bytes sealed, which is not what the stream says", len(chunks), sealedBytes, charged)
	}
}

func restoredLocally(t *testing.T, s *stream, store *blocktest.Store) *stream {
	reads := store.Reads
	copied := codec.Copy(0, s.Encode, decodeStream).(*stream)
	if store.Reads != reads || copied.Bytes() != s.Bytes() || !slices.Equal(slices.Collect(copied.Blocks), slices.Collect(s.Blocks)) {
		t.Fatalf("a local encoding took %d reads, and gave %d bytes for %d", store.Reads-reads, copied.Bytes(), s.Bytes())
	}
	return copied
}

// backlog is a stream with the ids from 1-0 on.
type backlog struct {
	*stream
	t     *testing.T
	store *blocktest.Store
}

func newBacklog(t *testing.T, length, valueBytes int) backlog {
	b := backlog{newStream(), t, blocktest.Sized(testBlockBytes)}
	for range length {
		b.push(valueBytes)
	}
	return b
}

func (b backlog) push(valueBytes int) {
	b.add(entryID{ms: b.last.ms + 1}, [][]byte{[]byte("f"), make([]byte, valueBytes)})
	settle(b.t, b.stream, b.store)
}

func (b backlog) drop(ms int) {
	if !b.remove(entryID{ms: uint64(ms)}) {
		b.t.Fatalf("entry %d is missing", ms)
	}
	settle(b.t, b.stream, b.store)
}

// expectCompact bounds the number of blocks and their size by what is left in them.
func (b backlog) expectCompact() {
	b.t.Helper()
	var blocks, stored int64
	for ref := range b.Blocks {
		blocks, stored = blocks+1, stored+int64(ref.Bytes)
	}
	if blocks > 2+4*b.bytes/testBlockBytes || stored > b.bytes*4/3 {
		b.t.Fatalf("%d blocks with %d bytes hold a stream of %d", blocks, stored, b.bytes)
	}
}

func TestASteadyFlowWritesEachEntryOnce(t *testing.T) {
	const length, flow, valueBytes = 2000, 10_000, 1000
	for name, consume := range map[string]func(b backlog, n int){
		"trimming": func(b backlog, _ int) { b.trim(1, maxID) },
		"deleting": func(b backlog, n int) { b.drop(n + 1) },
		"deleting all but a few": func(b backlog, n int) {
			if n%100 != 0 {
				b.drop(n ^ 15 + 1)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBacklog(t, length, valueBytes)
			for n := range flow {
				consume(b, n)
				b.push(valueBytes)
			}
			const pushedBytes = (length + flow) * (valueBytes + entryCost)
			most := pushedBytes
			if b.length > length {
				most = pushedBytes * 3 / 2
			}
			if b.expectCompact(); b.store.WrittenBytes > most || len(b.store.Blocks) > 2*most/testBlockBytes {
				t.Fatalf("%d blocks with %d bytes were written for %d", len(b.store.Blocks), b.store.WrittenBytes, pushedBytes)
			}
		})
	}
}

func TestScatteredDeletionsLeaveFewBlocksAndRewriteLittle(t *testing.T) {
	const length = 20_000
	b := newBacklog(t, length, 200)
	filled := b.store.WrittenBytes
	for i, n := range rand.New(rand.NewPCG(1, 0)).Perm(length) {
		if b.drop(n + 1); i%1000 == 0 {
			b.expectCompact()
		}
	}
	if b.store.WrittenBytes > 6*filled {
		t.Fatalf("deleting %d bytes wrote %d", filled, b.store.WrittenBytes-filled)
	}
}

func TestDeletingLargeEntriesJoinsTheSmallOnesBetweenThem(t *testing.T) {
	b := newBacklog(t, 0, 0)
	for range 100 {
		b.push(10)
		b.push(testBlockBytes)
	}
	for n := range 100 {
		b.drop(2*n + 2)
	}
	b.expectCompact()
}

func TestOneCommandsDeletionsStayInBoundedMemory(t *testing.T) {
	const length = 1000
	b := newBacklog(t, length, 30_000)
	for ms := uint64(1); ms <= length; ms += 2 {
		if b.remove(entryID{ms: ms}); b.residentBytes() > spillBytes {
			t.Fatalf("%d bytes are in memory", b.residentBytes())
		}
	}
	checkIndex(t, b.stream)
}

func TestALargeEntryIsSealedAtAnEnd(t *testing.T) {
	b := newBacklog(t, 1, 1<<20)
	if b.residentBytes() != 0 || !b.has(b.last) || !b.remove(b.last) || b.store.Reads != 0 {
		t.Fatalf("%d bytes are in memory, and %d blocks were read", b.residentBytes(), b.store.Reads)
	}
}

func TestWholeBlocksAreTrimmedAndMeasuredUnread(t *testing.T) {
	b := newBacklog(t, 10_000, 1000)
	before, size := encoded(t, b.stream), b.bytes
	var log undo.Log
	b.store.Reads = 0
	b.Record(&log)
	if !b.exceeds(everything, downwards, math.MaxInt, size/2) || b.trim(9000, maxID) != 9000 || b.store.Reads > 1 || log.Bytes > undo.ChangeCost+block.Resident(size) {
		t.Fatalf("%d blocks were read, and the log was charged %d", b.store.Reads, log.Bytes)
	}
	b.Record(nil)
	if log.Revert(); b.store.Reads > 1 || !bytes.Equal(encoded(t, b.stream), before) {
		t.Fatal("undoing read blocks or left a trace")
	}
}

func TestALogIsChargedInFullForWhatWasAddedAndTrimmed(t *testing.T) {
	s := newStream()
	var log undo.Log
	s.Record(&log)
	s.add(entryID{ms: 1}, [][]byte{[]byte("f"), make([]byte, 1<<20)})
	if s.trim(1, maxID); log.Bytes < 1<<20 {
		t.Fatalf("the log was charged %d", log.Bytes)
	}
}

func TestBlocksAreExpectedAheadOfAReader(t *testing.T) {
	b := newBacklog(t, 2000, 1000)
	for id := range b.ascend(span{entryID{ms: 1000}, entryID{ms: 1000}}) {
		if len(b.store.Expected) > 0 {
			t.Fatalf("reading only %v expected blocks", id)
		}
	}
	for _, d := range []direction{upwards, downwards} {
		clear(b.store.Expected)
		missed := map[uint64]bool{}
		for n := range b.length {
			id, rest := entryID{ms: uint64(d.nth(n, 1, b.length+1))}, everything
			if r, _ := b.runFor(id); r.sealed != nil && !b.store.Expected[r.sealed.ID] {
				missed[r.sealed.ID] = true
			}
			if d == upwards {
				rest.first = id
			} else {
				rest.last = id
			}
			b.scan(rest, d, func(entryID, body) bool { return false })
		}
		if len(missed) > 1 {
			t.Fatalf("blocks %v were not expected", missed)
		}
	}
}

func TestDecodingSealsAsItGoes(t *testing.T) {
	b, store := newBacklog(t, 2000, 1000), blocktest.Sized(testBlockBytes)
	if s := restored(t, b.stream, store); s.residentBytes() > residentBlocks*testBlockBytes || store.Reads > 0 {
		t.Fatalf("%d bytes are in memory after %d reads", s.residentBytes(), store.Reads)
	}
}

func TestAStoreThatIsBehindGetsOnlyWhatPassesTheAllowance(t *testing.T) {
	const blockBytes = 16 << 10
	s, store := newStream(), blocktest.Sized(blockBytes)
	store.IsBehind = func() bool { return true }
	for range 1000 {
		s.add(entryID{ms: s.last.ms + 1}, [][]byte{[]byte("f"), make([]byte, 1000)})
		if s.Seal(store, blockBytes); s.residentBytes() > block.Allowance || s.sealedBytes > block.Backlog(s.bytes)+blockBytes {
			t.Fatalf("%d of %d bytes are sealed", s.sealedBytes, s.bytes)
		}
	}
	store.IsBehind = nil
	settle(t, s, store)
}
