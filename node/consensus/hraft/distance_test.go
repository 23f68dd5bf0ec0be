package hraft

import (
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/internal/rafttest"
)

// farAway delays the answers to all calls, and can hold back those to appends.
type farAway struct {
	oneAtATime atomic.Bool
	gate       atomic.Pointer[chan struct{}]
	held       atomic.Int32
}

// hold lets through the answers that are held now, and holds later ones until the test ends.
func (f *farAway) hold() {
	if old := f.gate.Swap(new(make(chan struct{}))); old != nil {
		close(*old)
	}
}

type farNetwork struct {
	Network
	*farAway
}

func (n farNetwork) DialStream(node uint64, address string, patience time.Duration) (net.Conn, error) {
	conn, err := n.Network.DialStream(node, address, patience)
	if err != nil {
		return nil, err
	}
	return farConn{conn, n, patience.String() == string(appendLane)}, nil
}

type farConn struct {
	net.Conn
	network farNetwork
	appends bool
}

func (c farConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	time.Sleep(10 * time.Millisecond)
	if gate := c.network.gate.Load(); gate != nil && c.appends {
		c.network.held.Add(1)
		select {
		case <-*gate:
		case <-c.network.Context().Done():
		}
	}
	return n, err
}

// farPair starts two of three voters, and returns once the leader has a pipeline whose answers are held.
func farPair(t *testing.T) (leader, follower *testNode) {
	nodes, far := newNodes(t, 3), new(farAway)
	var members raft.Configuration
	for _, n := range nodes {
		members.Servers = append(members.Servers, n.server(raft.Voter))
	}
	must(t, nodes[2].listener.Close())
	leader, follower = nodes[0], nodes[1]
	for _, n := range nodes[:2] {
		dir := n.open()
		_, err := Bootstrap(storageOf(dir), members)
		must(t, err)
		must(t, dir.Close())
		n.far = far
		n.start(2 * time.Second)
	}
	leader.raft.StandForElection(func() bool { return true })
	if write(t, "elected", leader, follower); follower.raft.View().Leading {
		leader, follower = follower, leader
	}
	rafttest.Eventually(t, "the leader has measured the distance", leader.raft.overlaps)
	write(t, "measured", leader)
	far.hold()
	return leader, follower
}

// send appends words, each after the follower has stored the one before.
func send(t *testing.T, leader, follower *testNode, words ...string) {
	for _, word := range words {
		index := leader.raft.LastIndex() + 1
		leader.raft.Append([]byte(word))
		rafttest.Eventually(t, "the follower has "+word, func() bool { return follower.raft.LastIndex() == index })
	}
}

func TestADistantFollowerStoresAndCommitsBeforeTheLeaderHearsIt(t *testing.T) {
	t.Parallel()
	leader, follower := farPair(t)
	committed, promises := leader.raft.CommitIndex(), make(chan Stored, 3)
	leader.raft.Promise(func(stored Stored) { promises <- stored })
	send(t, leader, follower, "a", "b", "c")
	for i, word := range []string{"a", "b", "c"} {
		promise := next(t, promises)
		if got, want := follower.raft.CommitIndex(), committed+uint64(i); got != want {
			t.Fatalf("before the promise of %s the follower has committed %d, want %d", word, got, want)
		}
		if got := leader.raft.PromisedIndex(promise.Term); got < promise.Index {
			t.Fatalf("reads wait for entry %d, though %d is promised", got, promise.Index)
		}
		follower.raft.LeaderStored(leader.id, promise)
		rafttest.Eventually(t, "the follower applies "+word, func() bool { return follower.fsm.Has(word) })
	}
	if got := leader.raft.CommitIndex(); got != committed {
		t.Fatalf("the leader has committed %d without an answer", got)
	}
}

func TestRaftIsWokenWhenItLeavesAPipelineWithEntriesInFlight(t *testing.T) {
	t.Parallel()
	leader, follower := farPair(t)
	send(t, leader, follower, "a")
	rafttest.Eventually(t, "an answer is held", func() bool { return leader.far.held.Load() > 0 })
	send(t, leader, follower, "b")
	last := leader.raft.LastIndex()
	leader.far.oneAtATime.Store(true)
	leader.far.hold()
	rafttest.Eventually(t, "a barrier follows", func() bool { return leader.raft.LastIndex() > last })
}
