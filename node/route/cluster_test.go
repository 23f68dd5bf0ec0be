package route

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/pubsub"
	"raftlist/node/consensus/hraft"
	"raftlist/node/read"
	"raftlist/node/replica"
	"raftlist/node/store"
	"raftlist/node/write"
	"raftlist/node/write/outbox"
)

// cluster is real outboxes, forwarders, readers and replicas, moved only by the test.
// Raft, the proposer's loop and the network are models.
type cluster struct {
	t     *testing.T
	nodes []*simNode
	links []*simLink
	// log has the committed entries. The first is the configuration, and a barrier has no data.
	log []raft.Log
	// latest won the last election. It may have restarted since.
	latest *simNode
	// truth applies each entry as it commits, and shows committed what that gave.
	truth     *fsm.Machine
	committed func([]entry.Outcome)
	wall      int64
	// window is how many entries a leader has in flight.
	window int
}

type view struct{ term, leader uint64 }

type simNode struct {
	id, boot, conns uint64
	// raft is what Raft knows, and routed what the router has acted on.
	raft, routed    view
	commit, applied uint64

	outbox    *outbox.Outbox
	followers *write.Followers
	replica   *replica.Replica
	reader    *read.Reader
	end       leaderEnd

	// queue is set while reads have a way to the leader, and asking while a round of them is under way.
	queue   *read.Queue
	asking  bool
	decided <-chan struct{}
	uplink  *simLink
	rounds  []*read.Round

	// proposing says that the leader's barrier has passed. appended are its entries in flight.
	proposing bool
	batches   []write.Batch
	appended  [][]byte
	promised  uint64
}

func (n *simNode) CurrentTerm() uint64 { return n.raft.term }
func (n *simNode) CommitIndex() uint64 { return n.commit }

func (n *simNode) PromisedIndex(uint64) uint64 { return n.promised }

func (c *cluster) IsMajority(nodes []uint64) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(nodes)))) > len(c.nodes)/2
}

// stub is a data directory that nothing is wrong with, and subscribers that do not listen.
type stub struct{ replica.Dir }

func (stub) RaiseVersion(entry.Version) error         { return nil }
func (stub) CheckStamps(string, ...store.Stamp) error { return nil }
func (stub) Deliver([]pubsub.Event)                   {}
func (stub) DisconnectSubscribers()                   {}

// unsealed is a block store that leaves everything in memory.
type unsealed struct{ replica.Blocks }

func (unsealed) BlockBytes(_, _ int64) int                   { return 0 }
func (unsealed) SealedBytes() int64                          { return 0 }
func (unsealed) Load(source io.Reader) (*fsm.Machine, error) { return fsm.Restore(source, nil, nil) }

// newCluster returns a settled cluster that the first node leads.
func newCluster(t *testing.T, size int) *cluster {
	c := &cluster{t: t, log: make([]raft.Log, 1), truth: fsm.New(), committed: func([]entry.Outcome) {}, wall: 1, window: 1}
	var ids []uint64
	for id := range uint64(size) {
		c.nodes, ids = append(c.nodes, &simNode{id: id + 1}), append(ids, id+1)
		c.restart(c.nodes[id])
	}
	c.truth.SetMembers(1, ids)
	c.elect(c.nodes, 0)
	c.settle()
	return c
}

func (c *cluster) restart(n *simNode) {
	for _, l := range c.links {
		if l.follower == n {
			l.up.closed, l.down.sent, l.down.deaf = true, nil, true
		} else if l.leader == n {
			l.down.closed, l.up.sent, l.up.deaf = true, nil, true
		}
	}
	*n = simNode{id: n.id, boot: n.boot + 1, raft: view{term: n.raft.term}, followers: write.NewFollowers()}
	n.outbox = outbox.New(n.id, n.boot, entry.Profile{})
	n.outbox.SetVersion(entry.Newest)
	n.replica = replica.New(c.t.Context(), replica.Config{Self: n.id, Boot: n.boot, Dir: stub{}, Blocks: unsealed{}, Outbox: n.outbox, Followers: n.followers,
		Subscribers: stub{}, WallClock: func() time.Time { return time.UnixMilli(c.wall) }, Fatal: func(err error) { c.t.Fatal(err) }})
	n.reader = read.NewReader(n.id, n.replica)
	n.end = leaderEnd{n.followers, read.NewLeader(n.id, n, c, n.followers, n.replica), slog.New(slog.DiscardHandler)}
}

// elect has a majority vote for the first of them. The others, the old leader too, hear nothing.
// So many of the last leader's entries in flight have reached the winner, and are committed.
func (c *cluster) elect(voters []*simNode, keptEntries int) {
	term := uint64(1)
	if old := c.latest; old != nil {
		if term = old.raft.term + 1; old.raft.leader == old.id {
			for _, data := range old.appended[:min(keptEntries, len(old.appended))] {
				c.commitEntry(old.raft.term, data)
			}
		}
	}
	c.latest = voters[0]
	for _, n := range voters {
		n.raft = view{term, c.latest.id}
	}
}

// hear brings a node Raft's heartbeat, if the last election's winner still leads.
func (c *cluster) hear(n *simNode) {
	if leader := c.latest; leader.raft.leader == leader.id {
		n.raft, n.commit = leader.raft, max(n.commit, leader.commit)
	}
}

func (c *cluster) commitEntry(term uint64, data []byte) {
	index := uint64(len(c.log) + 1)
	if c.log = append(c.log, raft.Log{Index: index, Term: term, Data: data}); data != nil {
		e, err := entry.Decode(data)
		c.check(err)
		c.committed(c.truth.Apply(index, e, func(entry.BatchID) bool { return true }))
	}
}

// canCommit reports whether n's proposer is at work in the latest term. An election has taken the quorum from any other.
func (c *cluster) canCommit(n *simNode) bool {
	return n == c.latest && n.routed == n.raft && n.raft.leader == n.id
}

func (n *simNode) needsRouting() bool {
	return n.routed != n.raft || n.uplink != nil && n.uplink.up.closed
}

// route does what the router does when its view changes or its link has failed.
func (c *cluster) route(n *simNode) {
	if !n.needsRouting() {
		return
	}
	c.disconnect(n)
	switch n.routed = n.raft; n.raft.leader {
	case 0:
	case n.id:
		n.queue = n.reader.Connect(n.end.reads.Lead(n.raft.term))
	default:
		c.dial(n, c.nodes[n.raft.leader-1])
	}
}

// disconnect is also what a proposer's failure leads to.
func (c *cluster) disconnect(n *simNode) {
	if n.queue != nil {
		n.queue.Close()
		c.endReads(n)
	}
	if n.uplink != nil {
		n.uplink.up.closed = true
	}
	if n.routed.leader == n.id {
		n.end.reads.Resign()
		n.followers.Reset()
	}
	for len(n.appended) > 0 && c.canCommit(n) {
		c.commit(n) // The entry stays in the log, ahead of the next barrier.
	}
	n.routed, n.queue, n.uplink, n.proposing, n.batches, n.appended = view{}, nil, nil, false, nil, nil
}

// propose makes an entry if the window has room and there is anything to put in it. Otherwise it commits.
func (c *cluster) propose(n *simNode, absent []uint64, extra ...[]byte) {
	if n.routed.leader != n.id {
		return
	}
	if n.proposing && len(n.appended) < c.window {
		n.outbox.SetWindow(c.window)
		n.followers.SetWindow(2*c.window - 1) // Wider than a leader makes it, as it may be just after its window has shrunk.
		n.queueOwn(n.outbox.Next())
		if n.batches = n.followers.Take(n.batches); len(n.batches)+len(absent)+len(extra) > 0 {
			if !slices.ContainsFunc(n.batches, func(b write.Batch) bool { return b.ID.Node == n.id }) {
				n.queueOwn(n.outbox.NextAlong())
			}
			n.appended = append(n.appended, entry.Encode(entry.Newest, entry.Time{Wall: c.wall}, absent, append(extra, n.dequeue(extra)...)))
			return
		}
	}
	c.commit(n)
}

func (n *simNode) queueOwn(batch []byte) {
	if batch != nil {
		n.batches = append(n.batches, write.Batch{ID: entry.BatchID{Node: n.id}, Encoded: batch})
	}
}

// dequeue takes the first batch of each node, unless the entry has one from an earlier start of that node.
// An entry applies only one batch of a node, and a real one never has two.
func (n *simNode) dequeue(extra [][]byte) (batches [][]byte) {
	taken := map[uint64]bool{}
	for _, encoded := range extra {
		late, _ := entry.DecodeBatch(encoded) // It has been through a leader.
		for _, b := range n.batches {
			if queued, _ := entry.DecodeBatch(b.Encoded); queued.ID.Node == late.ID.Node && queued.ID.Boot > late.ID.Boot {
				taken[b.ID.Node] = true
			}
		}
	}
	n.batches = slices.DeleteFunc(n.batches, func(b write.Batch) bool {
		first := !taken[b.ID.Node]
		if taken[b.ID.Node] = true; first {
			batches = append(batches, b.Encoded)
		}
		return first
	})
	return batches
}

// commit commits a leader's barrier, or its oldest entry in flight.
func (c *cluster) commit(n *simNode) {
	switch {
	case !c.canCommit(n):
		return
	case !n.proposing:
		c.commitEntry(n.raft.term, nil)
		n.commit, n.proposing = uint64(len(c.log)), true
		c.catchUp(n)
		for _, batch := range n.outbox.InFlight() {
			n.queueOwn(batch)
		}
	case len(n.appended) > 0:
		c.commitEntry(n.raft.term, n.appended[0])
		n.appended = n.appended[1:]
	}
	n.commit = uint64(len(c.log))
}

// commitEarly has a follower commit the oldest entry in flight, of which its leader learns only later.
func (c *cluster) commitEarly(follower *simNode) {
	if n := c.latest; c.canCommit(n) && len(n.appended) > 0 && follower != n && follower.raft == n.raft && c.IsMajority([]uint64{n.id, follower.id}) {
		c.commitEntry(n.raft.term, n.appended[0])
		n.appended, n.promised, follower.commit = n.appended[1:], uint64(len(c.log)), uint64(len(c.log))
	}
}

func (c *cluster) applyNext(n *simNode) {
	if n.applied >= n.commit {
		return
	}
	if n.applied++; n.applied == 1 {
		var members raft.Configuration
		for _, member := range c.nodes {
			members.Servers = append(members.Servers, raft.Server{ID: hraft.ServerID(member.id)})
		}
		n.replica.StoreConfiguration(1, members)
	} else if log := &c.log[n.applied-1]; log.Data != nil {
		n.replica.Apply(log)
	}
}

func (c *cluster) catchUp(n *simNode) {
	for n.applied < n.commit {
		c.applyNext(n)
	}
}

// install sends a follower of the latest term a snapshot.
func (c *cluster) install(n *simNode) {
	if n == c.latest || !c.canCommit(c.latest) || !c.latest.proposing {
		return
	}
	var snapshot bytes.Buffer
	_, err := c.truth.Snapshot().Encode(&snapshot)
	c.check(err)
	c.hear(n)
	c.check(n.replica.Restore(io.NopCloser(&snapshot)))
	n.commit = uint64(len(c.log))
	n.applied = n.commit
	c.latest.commit = n.commit
}

func (c *cluster) beginReads(n *simNode) {
	if n.queue != nil && !n.asking {
		n.asking, n.decided = true, n.queue.Begin()
	}
}

// expired is a context with which nothing waits for an entry, since none could be applied meanwhile.
func expired() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// endReads is a timeout, unless the round is decided.
func (c *cluster) endReads(n *simNode) {
	if n.asking {
		n.asking = false
		n.queue.End(expired())
	}
}

func (n *simNode) readsDecided() bool {
	select {
	case <-n.decided:
		n.decided = nil
	default:
	}
	return n.decided == nil
}

// endRounds has a leader answer its followers' reads.
func (c *cluster) endRounds(n *simNode) {
	for _, round := range n.rounds {
		round.End(expired())
	}
	n.rounds = nil
}

// settle runs the cluster without faults until nothing is left to do. Answers and
// hints are not delivered, so it also shows that a node's own applies are enough.
func (c *cluster) settle() {
	for range 1000 {
		entries := len(c.log)
		for _, n := range c.nodes {
			c.hear(n)
			c.route(n)
			c.catchUp(n)
			c.flush(n)
		}
		c.carry(isNotAnswerOrHint)
		c.propose(c.latest, nil)
		c.commit(c.latest)
		if len(c.log) == entries && !slices.ContainsFunc(c.nodes, (*simNode).needsRouting) {
			return
		}
	}
	c.t.Fatal("the nodes never stop sending batches")
}

// exchangeReads takes the waiting reads of the given nodes through a whole round.
func (c *cluster) exchangeReads(nodes ...*simNode) {
	for _, n := range nodes {
		c.beginReads(n)
	}
	for range 2 { // A query and its probes, and then their answers.
		c.carry(isNotAnswerOrHint)
	}
	for _, n := range c.nodes {
		c.endRounds(n)
	}
	c.carry(isNotAnswerOrHint)
	for _, n := range nodes {
		c.endReads(n)
	}
}

func (c *cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// client is a connection.
type client struct {
	*outbox.Session
	read.Client
}

func (c *cluster) open(n *simNode) *client {
	n.conns++
	writes := n.outbox.Open(n.conns)
	return &client{writes, n.reader.Client(writes)}
}

func ops(line string) entry.Ops {
	return entry.Ops{}.Append(entry.Op{Commands: []entry.Command{{Args: bytes.Fields([]byte(line))}}})
}

// do runs a command through the log.
func (c *cluster) do(n *simNode, line string) []byte {
	c.t.Helper()
	writer := c.open(n)
	writer.Submit(ops(line))
	if c.settle(); len(writer.Results()) == 0 {
		c.t.Fatalf("%s was never answered", line)
	}
	return (<-writer.Results()).Replies
}

// query returns the reply to a read that skips the log, or nothing if it may not.
func (c *cluster) query(n *simNode, line string) string {
	answer := c.open(n).Ask(ops(line))
	if answer == nil {
		return ""
	}
	c.exchangeReads(n)
	return string((<-answer).Replies)
}
