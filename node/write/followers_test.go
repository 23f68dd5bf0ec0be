package write

import (
	"reflect"
	"testing"

	"raftlist/node/link"
)

func TestARestartedNodesBatchReplacesItsQueuedOne(t *testing.T) {
	f := NewFollowers()
	f.inbox = []Batch{{2, []byte("new boot")}}
	got := f.Take([]Batch{{2, []byte("old boot")}, {3, []byte("other")}})
	if want := []Batch{{3, []byte("other")}, {2, []byte("new boot")}}; !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v", got)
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
	f.Receive(current, []byte("new"))
	f.Receive(replaced, []byte("old"))
	f.Remove(replaced)
	if got, want := f.Take(nil), []Batch{{2, []byte("new")}}; !reflect.DeepEqual(got, want) || !f.Has(current) {
		t.Fatalf("got %+v, and the link is in use: %v", got, f.Has(current))
	}
}
