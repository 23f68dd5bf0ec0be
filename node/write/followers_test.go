package write

import (
	"reflect"
	"testing"

	"raftlist/fsm/entry"
	"raftlist/node/link"
)

func batchOf(node, boot, seq uint64, ahead int) Batch {
	return Batch{ID: entry.BatchID{Node: node, Boot: boot, Seq: seq}, Ahead: ahead}
}

func TestABatchLeavesOnlyThoseAheadOfItInTheQueue(t *testing.T) {
	other, fifth, sixth := batchOf(3, 1, 1, 0), batchOf(2, 1, 5, 0), batchOf(2, 1, 6, 1)
	for name, c := range map[string]struct {
		arriving Batch
		kept     []Batch
	}{
		"after a restart":     {batchOf(2, 2, 1, 0), []Batch{other}},
		"both are done":       {batchOf(2, 1, 7, 0), []Batch{other}},
		"one is done":         {batchOf(2, 1, 7, 1), []Batch{other, sixth}},
		"both are in flight":  {batchOf(2, 1, 7, 2), []Batch{fifth, other, sixth}},
		"they are sent again": {fifth, []Batch{other}},
	} {
		f := NewFollowers()
		f.inbox = []Batch{c.arriving}
		if got := f.Take([]Batch{fifth, other, sixth}); !reflect.DeepEqual(got, append(c.kept, c.arriving)) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

type idleConn struct {
	link.Conn
	node uint64
}

func (c *idleConn) Peer() uint64 { return c.node }
func (c *idleConn) Close() error { return nil }

func TestAReplacedLinkCannotDisplaceABatchOrEndItsSuccessor(t *testing.T) {
	f, replaced, current := NewFollowers(), &idleConn{node: 2}, &idleConn{node: 2}
	f.Add(replaced)
	f.Add(current)
	f.Receive(current, batchOf(2, 2, 1, 0))
	f.Receive(replaced, batchOf(2, 1, 1, 0))
	f.Remove(replaced)
	if got, want := f.Take(nil), []Batch{batchOf(2, 2, 1, 0)}; !reflect.DeepEqual(got, want) || !f.Has(current) {
		t.Fatalf("got %+v, and the link is in use: %v", got, f.Has(current))
	}
}
