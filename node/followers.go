package node

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/fsm/entry"
	"raftlist/transport/peer"
)

// maxOutcomeBytes is the most that is sent over a link. A follower takes a larger outcome from its own apply.
const maxOutcomeBytes = 64 << 20

// followers is the leader's end of the forwarding links. It drops a batch
// only together with its link, which makes the follower send it again.
type followers struct {
	logger *slog.Logger
	// changed receives when a batch has arrived or a link has closed.
	changed chan struct{}
	// reader is set while this node leads.
	reader atomic.Pointer[reader]
	// probes numbers the probes of all readers. One term can have several, and an
	// answer to an earlier one's probe says nothing of reads that came after it.
	probes atomic.Uint64

	mu    sync.Mutex
	links map[uint64]*follower
	// inbox has at most one batch from each node, oldest first.
	inbox []forwarded
	// lost has the time at which a node's last link ended.
	lost map[uint64]time.Time
}

type follower struct {
	link   *peer.Link
	hinted entry.BatchID
}

type forwarded struct {
	node  uint64
	batch []byte
}

func newFollowers(logger *slog.Logger) *followers {
	return &followers{logger: logger, changed: make(chan struct{}, 1), links: map[uint64]*follower{}, lost: map[uint64]time.Time{}}
}

// accept serves links until there are no more.
func (f *followers) accept(links <-chan *peer.Link) {
	for link := range links {
		f.mu.Lock()
		f.drop(link.Peer())
		f.links[link.Peer()] = &follower{link: link}
		f.mu.Unlock()
		go f.receive(link)
	}
}

func (f *followers) receive(link *peer.Link) {
	for {
		kind, payload, err := link.Receive()
		if err == nil && kind == vouchMessage {
			f.passVouch(link, payload)
			continue
		}
		var batch entry.Batch
		sound := err == nil && (kind == batchMessage || kind == queryMessage)
		if sound {
			batch, sound = f.check(link.Peer(), payload)
		}
		if sound && kind == queryMessage {
			f.answerQuery(link, batch)
		} else if !f.note(link, payload, sound) {
			return
		}
	}
}

// check keeps a batch that cannot be decoded out of the log, where every node would stop at it.
func (f *followers) check(node uint64, encoded []byte) (batch entry.Batch, sound bool) {
	batch, err := entry.DecodeBatch(encoded)
	if err != nil {
		f.logger.Warn("refusing a forwarded batch", "error", err)
	}
	return batch, err == nil && batch.ID.Node == node
}

func (f *followers) passVouch(link *peer.Link, payload []byte) {
	f.mu.Lock()
	current := f.isCurrent(link)
	f.mu.Unlock()
	if v, err := decodeFixed[vouch](payload); err == nil && current {
		if r := f.reader.Load(); r != nil {
			r.vouched(link.Peer(), v)
		}
	}
}

// isCurrent needs f.mu. A link that was replaced can still have messages in its buffer.
func (f *followers) isCurrent(link *peer.Link) bool {
	to := f.links[link.Peer()]
	return to != nil && to.link == link
}

func (f *followers) answerQuery(link *peer.Link, reads entry.Batch) {
	r := f.reader.Load()
	respond := func() {
		outcome := entry.Outcome{ID: reads.ID}
		if r != nil && r.term == reads.ID.Boot {
			ctx, cancel := context.WithTimeout(context.Background(), queryTimeout) // The follower waits no longer.
			defer cancel()
			outcome.Runs = r.answer(ctx, reads.Runs, link.Peer())
		}
		_ = link.Send(queryOutcomeMessage, outcome.Encode()) // After a failure the follower turns to the log.
	}
	// A probe must not hold up this link's messages.
	if r != nil && !r.member.IsMajority([]uint64{r.replica.self, link.Peer()}) {
		go respond()
	} else {
		respond()
	}
}

func (f *followers) broadcast(kind byte, payload []byte) (reached []uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for node, to := range f.links {
		if to.link.Send(kind, payload) == nil {
			reached = append(reached, node)
		}
	}
	return reached
}

// note queues a sound batch, or else ends the link. It reports whether the link goes on.
func (f *followers) note(link *peer.Link, batch []byte, sound bool) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	node := link.Peer()
	if !f.isCurrent(link) {
		return false
	}
	if sound {
		f.inbox = append(without(f.inbox, node), forwarded{node, batch})
	} else {
		f.drop(node)
		f.lost[node] = time.Now()
	}
	signal(f.changed)
	return sound
}

func without(batches []forwarded, node uint64) []forwarded {
	return slices.DeleteFunc(batches, func(b forwarded) bool { return b.node == node })
}

func (f *followers) drop(node uint64) {
	if old := f.links[node]; old != nil {
		_ = old.link.Close()
		delete(f.links, node)
		f.inbox = without(f.inbox, node)
	}
}

// reset closes every link, so that followers send what they have in flight again.
func (f *followers) reset() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for node := range f.links {
		f.drop(node)
	}
}

// take moves the batches on hand to the end of queue. Each replaces any
// other from its node, since an entry applies only one batch of a node.
func (f *followers) take(queue []forwarded) []forwarded {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, arrived := range f.inbox {
		queue = append(without(queue, arrived.node), arrived)
	}
	clear(f.inbox)
	f.inbox = f.inbox[:0]
	return queue
}

func (f *followers) linked(node uint64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.links[node] != nil
}

func (f *followers) lostSince(node uint64, since time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lost[node].After(since)
}

// answer and hint ignore a failed send: the follower's own apply tells it the same.
func (f *followers) answer(outcome *entry.Outcome) {
	if outcome.Size() > maxOutcomeBytes {
		return
	}
	encoded := outcome.Encode()
	f.mu.Lock()
	defer f.mu.Unlock()
	if to := f.links[outcome.ID.Node]; to != nil {
		_ = to.link.Send(outcomeMessage, encoded)
	}
}

func (f *followers) hint(last entry.BatchID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if to := f.links[last.Node]; to != nil && to.hinted != last {
		to.hinted = last
		_ = to.link.Send(hintMessage, encodeFixed(last))
	}
}
