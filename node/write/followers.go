package write

import (
	"slices"
	"sync"
	"time"

	"raftlist/fsm/entry"
	"raftlist/node/link"
)

// maxOutcomeBytes is the most that is sent over a link. A follower takes a larger outcome from its own apply.
const maxOutcomeBytes = 64 << 20

// Followers has the leader's end of each follower's link, and the batches that came over them.
// It drops a batch only together with its link, which makes the follower send it again.
type Followers struct {
	// changed receives when a batch has arrived or a link has closed.
	changed chan struct{}

	// mu is not held while sending, since applying an entry takes it too.
	mu sync.Mutex
	// links is replaced, never changed, so a copy can be used without mu.
	links []*follower
	// inbox has the batches that nodes have in flight, oldest first.
	inbox []Batch
	// lost has the time at which a node's last link ended.
	lost map[uint64]time.Time
}

type follower struct {
	node uint64
	conn link.Conn
	// hinted belongs to the caller of Hint.
	hinted entry.BatchID
	// window is what the follower was last told. It belongs to the caller of SetWindow.
	window int
}

// Batch is a node's batch on its way to the log.
type Batch struct {
	ID      entry.BatchID
	Ahead   int
	Encoded []byte
}

// joined adds a batch to a queue. Of its node's others, only those stay that were in flight ahead of it. The rest
// are done, or are being sent again after it.
func joined(queue []Batch, b Batch) []Batch {
	return append(slices.DeleteFunc(queue, func(old Batch) bool {
		return old.ID.Node == b.ID.Node && (old.ID.Boot != b.ID.Boot || old.ID.Seq >= b.ID.Seq || old.ID.Seq+uint64(b.Ahead) < b.ID.Seq)
	}), b)
}

// NewFollowers returns a set without links.
func NewFollowers() *Followers {
	return &Followers{changed: make(chan struct{}, 1), lost: map[uint64]time.Time{}}
}

// Add takes a new link, and closes any other from its node.
func (f *Followers) Add(conn link.Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.drop(conn.Peer())
	f.links = append(slices.Clip(f.links), &follower{node: conn.Peer(), conn: conn, window: 1})
}

// Remove closes a link that has failed.
func (f *Followers) Remove(conn link.Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.has(conn) {
		f.drop(conn.Peer())
		f.lost[conn.Peer()] = time.Now()
		f.signal()
	}
}

// Reset closes every link, so that followers send what they have in flight again.
func (f *Followers) Reset() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, to := range f.links {
		f.drop(to.node)
	}
}

func (f *Followers) drop(node uint64) {
	if old := f.find(node); old != nil {
		_ = old.conn.Close()
		f.links = slices.DeleteFunc(slices.Clone(f.links), func(to *follower) bool { return to == old })
		f.inbox = slices.DeleteFunc(f.inbox, func(b Batch) bool { return b.ID.Node == node })
	}
}

func (f *Followers) signal() {
	select {
	case f.changed <- struct{}{}:
	default:
	}
}

func (f *Followers) find(node uint64) *follower {
	for _, to := range f.links {
		if to.node == node {
			return to
		}
	}
	return nil
}

// Has is false for a link that was replaced or closed, which can still have messages in its buffer.
func (f *Followers) Has(conn link.Conn) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.has(conn)
}

func (f *Followers) has(conn link.Conn) bool {
	to := f.find(conn.Peer())
	return to != nil && to.conn == conn
}

// Linked reports whether a node has a link.
func (f *Followers) Linked(node uint64) bool { return f.linkTo(node) != nil }

func (f *Followers) linkTo(node uint64) *follower {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.find(node)
}

func (f *Followers) lostSince(node uint64, since time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lost[node].After(since)
}

// Receive keeps a batch for Take. It reports false, and keeps nothing, if the link is no longer in use.
func (f *Followers) Receive(conn link.Conn, batch Batch) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.has(conn) {
		return false
	}
	f.inbox = joined(f.inbox, batch)
	f.signal()
	return true
}

// Take moves the batches on hand to the end of queue.
func (f *Followers) Take(queue []Batch) []Batch {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, arrived := range f.inbox {
		queue = joined(queue, arrived)
	}
	clear(f.inbox)
	f.inbox = f.inbox[:0]
	return queue
}

// SetWindow tells each follower how many batches it may have in flight, if that is news. Calls must not overlap.
func (f *Followers) SetWindow(batches int) {
	for _, to := range f.all() {
		if to.window != batches {
			to.window = batches
			_ = to.conn.Send(link.Window, []byte{byte(batches)}) // A failure closes the link.
		}
	}
}

func (f *Followers) all() []*follower {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.links
}

// Answer sends an outcome to its node. If that fails, the node's own apply tells it the same.
func (f *Followers) Answer(outcome *entry.Outcome) {
	if to := f.linkTo(outcome.ID.Node); to != nil && outcome.Size() <= maxOutcomeBytes {
		_ = to.conn.Send(link.Outcome, outcome.Encode())
	}
}

// Hint asks a node, once, for a batch after the given one. It can fail as Answer can. Calls must not overlap.
func (f *Followers) Hint(after entry.BatchID) {
	if to := f.linkTo(after.Node); to != nil && to.hinted != after {
		to.hinted = after
		_ = to.conn.Send(link.Hint, link.EncodeID(after))
	}
}

// SendTo sends a message to each follower that is chosen. A failure closes the link.
func (f *Followers) SendTo(kind byte, payload []byte, chosen func(node uint64) bool) {
	for _, to := range f.all() {
		if chosen(to.node) {
			_ = to.conn.Send(kind, payload)
		}
	}
}

// Broadcast sends a message over every link, and returns the nodes whose links took it.
func (f *Followers) Broadcast(kind byte, payload []byte) (reached []uint64) {
	for _, to := range f.all() {
		if to.conn.Send(kind, payload) == nil {
			reached = append(reached, to.node)
		}
	}
	return reached
}
