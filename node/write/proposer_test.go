package write

import (
	"slices"
	"testing"
	"time"

	"raftlist/fsm/entry"
	"raftlist/node/replica"
)

func TestEntriesAreCappedInBytes(t *testing.T) {
	var p Proposer
	for node, size := range []int{maxEntryBytes / 2, maxEntryBytes / 2, 1, 2 * maxEntryBytes, 1} {
		p.queue = append(p.queue, Batch{ID: entry.BatchID{Node: uint64(node)}, Encoded: make([]byte, size)})
	}
	for _, want := range []int{2, 1, 1, 1, 0} {
		if got := len(p.dequeue()); got != want {
			t.Fatalf("an entry has %d batches, want %d", got, want)
		}
	}
}

func TestTheBacklogIsNoPartOfTheStateThatWritersArePacedBy(t *testing.T) {
	const jobBytes = 4 << 20
	p := Proposer{Replica: replica.New(t.Context(), replica.Config{})}
	push := entry.Op{Commands: []entry.Command{{Args: [][]byte{[]byte("RPUSH"), []byte("q"), make([]byte, jobBytes)}}}}
	batch := entry.Batch{ID: entry.BatchID{Node: 1, Boot: 1, Seq: 1}, Profile: &entry.Profile{MemoryBytes: 1 << 30},
		Runs: []entry.Run{{Conn: 1, Ops: entry.Ops(nil).Append(push)}}}
	state := p.Replica.Lock()
	state.Machine.SetMembers(1, []uint64{1})
	state.Machine.Apply(2, entry.Entry{Version: entry.Newest, Batches: []entry.Batch{batch}}, func(entry.BatchID) bool { return false })
	state.Unlock()
	if got := p.needs().stateBytes; got == 0 || got > jobBytes/4 {
		t.Errorf("the state counts as %d bytes", got)
	}
}

func TestAnEntryTakesOneBatchOfEachNodeInOrder(t *testing.T) {
	var p Proposer
	for i, node := range []uint64{1, 1, 2, 1, 2} {
		p.queue = append(p.queue, Batch{ID: entry.BatchID{Node: node}, Encoded: []byte{byte(i)}})
	}
	for _, want := range [][]byte{{0, 2}, {1, 4}, {3}} {
		if got := slices.Concat(p.dequeue()...); !slices.Equal(got, want) {
			t.Fatalf("an entry has the batches %v, want %v", got, want)
		}
	}
}

func TestOnlyALostLeadersWaitersArePassedOverAtOnce(t *testing.T) {
	// A term that has just begun, however long this test takes.
	began := time.Now().Add(time.Hour)
	p := Proposer{Self: 1, Followers: NewFollowers(), PreviousLeader: 2, began: began}
	if absent, _ := p.absent([]uint64{1, 2, 3}); len(absent) > 0 {
		t.Errorf("%v are absent before they could link up", absent)
	}
	p.LostLeader = 2
	if absent, _ := p.absent([]uint64{1, 2, 3}); !slices.Equal(absent, []uint64{2}) {
		t.Errorf("%v are absent, want the lost leader", absent)
	}
}
