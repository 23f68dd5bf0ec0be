package consensus

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/node/consensus/hraft"
	"raftlist/node/store"
	"raftlist/transport/pause"
	"raftlist/transport/peer"
)

const (
	// Stamps change with every entry. These are the least times between two saves, and two rounds of telling.
	saveInterval = 10 * time.Millisecond
	tellInterval = 250 * time.Millisecond
)

// memberStamps is what one member tells another of all members, itself included.
type memberStamps map[uint64][]peer.Stamp

// rollbackWatch lets the members notice one that runs on an earlier copy of its directory. Such a node
// has forgotten votes and entries that the others count on, and only they can know. So each remembers
// how far the others had got, and each holds its own directory against what they remember.
type rollbackWatch struct {
	config   Config
	self     uint64
	known    *store.PeerStamps
	unsaved  chan struct{}
	untold   chan struct{}
	stopping sync.Once

	// These are set by begin.
	raft       atomic.Pointer[hraft.Instance]
	port       *peer.Port
	background *sync.WaitGroup
}

func newRollbackWatch(config Config) *rollbackWatch {
	return &rollbackWatch{config: config, self: config.Dir.Identity().Node, known: config.Dir.PeerStamps(),
		unsaved: make(chan struct{}, 1), untold: make(chan struct{}, 1)}
}

// Stamp implements peer.StampKeeper.
func (w *rollbackWatch) Stamp() peer.Stamp { return peer.Stamp(w.config.Dir.Stamp()) }

// Seen implements peer.StampKeeper.
func (w *rollbackWatch) Seen(node uint64) (seen []peer.Stamp) {
	for _, stamp := range w.known.Of(node) {
		seen = append(seen, peer.Stamp(stamp))
	}
	return seen
}

// Note implements peer.StampKeeper.
func (w *rollbackWatch) Note(node uint64, stamp peer.Stamp) {
	w.passOn(w.known.Note(node, store.Stamp(stamp)))
}

// Check implements peer.StampKeeper.
func (w *rollbackWatch) Check(address string, seen []peer.Stamp) error {
	var stamps []store.Stamp
	for _, stamp := range seen {
		stamps = append(stamps, store.Stamp(stamp))
	}
	err := w.config.Dir.CheckStamps("the member at "+address, stamps...)
	if err != nil {
		w.stopping.Do(func() { w.config.Fatal(err) })
	}
	return err
}

// FollowerStored implements hraft.Observer.
func (w *rollbackWatch) FollowerStored(node, term, index uint64) {
	w.passOn(w.known.NoteFollower(node, term, index))
}

// LeaderStored implements hraft.Observer.
func (w *rollbackWatch) LeaderStored(node, term, index uint64) {
	w.passOn(w.known.NoteLeader(node, term, index))
}

func (w *rollbackWatch) passOn(news bool) {
	if !news {
		return
	}
	for _, pending := range []chan struct{}{w.unsaved, w.untold} {
		select {
		case pending <- struct{}{}:
		default:
		}
	}
}

// hear believes only a member at its recorded address. A copy of it that
// runs elsewhere has its own starts, which would condemn the original.
func (w *rollbackWatch) hear(caller peer.Caller, told memberStamps) error {
	r := w.raft.Load()
	if r == nil || addressesOf(r)[caller.Node] != caller.Address {
		return nil
	}
	for node, stamps := range told {
		for _, stamp := range stamps {
			if node != w.self {
				w.Note(node, stamp)
			}
		}
	}
	return w.Check(caller.Address, told[w.self])
}

// begin calls takePart once the members have had their chance to object.
func (w *rollbackWatch) begin(ctx context.Context, r *hraft.Instance, port *peer.Port, background *sync.WaitGroup, takePart func()) {
	w.port, w.background = port, background
	w.raft.Store(r)
	if len(addressesOf(r)) > 1 {
		w.callMembers(ctx, r)
	}
	takePart()
	w.background.Go(func() { w.keepSaved(ctx, r) })
	w.background.Go(func() { w.keepTelling(ctx, r) })
}

// callMembers calls every member before this node takes part, since one that cannot tell might otherwise get
// its vote first. The handshake does the work. The wait ends when a leader has answered, so that no vote
// is needed, soon after most voters have, and in any case well before Raft's first election.
func (w *rollbackWatch) callMembers(ctx context.Context, r *hraft.Instance) {
	waiting, done := context.WithTimeout(ctx, w.config.Timeout/2)
	defer done()
	places, cluster := placesToLook(w.config, r, w.port), w.config.Dir.Identity().Cluster
	answers := make(chan status, len(places))
	for _, address := range places {
		w.background.Go(func() {
			answer, _ := askStatus(ctx, w.port, address)
			answers <- answer
		})
	}
	heard := []uint64{w.self}
	for range places {
		select {
		case answer := <-answers:
			if answer.Leading && answer.Cluster == cluster {
				return
			}
			if heard = append(heard, answer.Node); r.IsMajority(heard) {
				time.AfterFunc(w.config.Timeout/10, done)
			}
		case <-waiting.Done():
			return
		}
	}
}

func (w *rollbackWatch) keepSaved(ctx context.Context, r *hraft.Instance) {
	for ctx.Err() == nil {
		select {
		case <-w.unsaved:
		case <-ctx.Done():
		}
		members := addressesOf(r)
		// The directory reports a failure itself.
		_ = w.known.Save(func(node uint64) bool { return members[node] != "" })
		pause.For(ctx, saveInterval)
	}
}

// keepTelling tells of this start, and then of all news while this node leads. Followers do not talk
// to each other, and the one that is left when the leader fails is the one that has to know.
func (w *rollbackWatch) keepTelling(ctx context.Context, r *hraft.Instance) {
	for w.tell(ctx, r); pause.For(ctx, tellInterval); {
		for view := r.View(); !view.Leading; view = r.View() {
			select {
			case <-view.Changed:
			case <-ctx.Done():
				return
			}
		}
		select {
		case <-w.untold:
			w.tell(ctx, r)
		case <-ctx.Done():
		}
	}
}

func (w *rollbackWatch) tell(ctx context.Context, r *hraft.Instance) {
	members, told := addressesOf(r), memberStamps{}
	for node := range members {
		told[node] = w.Seen(node)
	}
	// A leader has on disk all that it has committed.
	before, committed, own := r.View(), r.CommitIndex(), w.Stamp()
	if before.Leading && before.Term == own.Term {
		own.Index = committed
	}
	told[w.self] = []peer.Stamp{own}
	for node, address := range members {
		if node != w.self {
			w.background.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, statusTimeout)
				defer cancel()
				_, _ = call[status](ctx, w.port, address, request{Stamps: &told}) // One that misses this gets the next.
			})
		}
	}
}
