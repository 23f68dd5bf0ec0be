package consensus

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/hraft"
	"raftlist/node/store"
	"raftlist/transport/pause"
	"raftlist/transport/peer"
)

const (
	// Sightings change with every entry. These are the least times between two saves, and two rounds of telling.
	saveInterval = 10 * time.Millisecond
	tellInterval = 250 * time.Millisecond
)

// sightings is what one member tells another of all members, itself included.
type sightings map[uint64][]peer.Stamp

// rollbackWatch lets the members notice one that runs on an earlier copy of its directory. Such a node
// has forgotten votes and entries that the others count on, and only they can know. So each remembers
// how far the others had got, and each holds its own directory against what they remember.
type rollbackWatch struct {
	config   Config
	self     uint64
	known    *store.Sightings
	member   atomic.Pointer[Module] // set once Raft runs
	unsaved  chan struct{}
	untold   chan struct{}
	stopping sync.Once
}

func newRollbackWatch(config Config) *rollbackWatch {
	return &rollbackWatch{config: config, self: config.Dir.Identity().Node, known: config.Dir.Sightings(),
		unsaved: make(chan struct{}, 1), untold: make(chan struct{}, 1)}
}

// Stamp implements peer.Witness.
func (w *rollbackWatch) Stamp() peer.Stamp { return peer.Stamp(w.config.Dir.Stamp()) }

// Seen implements peer.Witness.
func (w *rollbackWatch) Seen(node uint64) (seen []peer.Stamp) {
	for _, stamp := range w.known.Of(node) {
		seen = append(seen, peer.Stamp(stamp))
	}
	return seen
}

// Note implements peer.Witness.
func (w *rollbackWatch) Note(node uint64, stamp peer.Stamp) {
	w.passOn(w.known.Note(node, store.Stamp(stamp)))
}

// Confront implements peer.Witness.
func (w *rollbackWatch) Confront(address string, seen []peer.Stamp) error {
	var stamps []store.Stamp
	for _, stamp := range seen {
		stamps = append(stamps, store.Stamp(stamp))
	}
	err := w.config.Dir.Confront("the member at "+address, stamps...)
	if err != nil {
		w.stopping.Do(func() { w.config.Fatal(err) })
	}
	return err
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
func (w *rollbackWatch) hear(caller peer.Caller, told sightings) error {
	m := w.member.Load()
	if m == nil || addressesOf(m.Raft)[caller.Node] != caller.Address {
		return nil
	}
	for node, stamps := range told {
		for _, stamp := range stamps {
			if node != w.self {
				w.Note(node, stamp)
			}
		}
	}
	return w.Confront(caller.Address, told[w.self])
}

// begin calls takePart once the members have had their chance to object.
func (w *rollbackWatch) begin(ctx context.Context, m *Module, takePart func()) {
	w.member.Store(m)
	if len(addressesOf(m.Raft)) > 1 {
		w.greet(ctx, m)
	}
	takePart()
	m.chores.Go(func() { w.keepSaved(ctx, m.Raft) })
	m.chores.Go(func() { w.keepTelling(ctx, m) })
}

// greet calls every member before this node takes part, since one that cannot tell might otherwise get
// its vote first. The handshake does the work. The wait ends when a leader has answered, so that no vote
// is needed, soon after most voters have, and in any case well before Raft's first election.
func (w *rollbackWatch) greet(ctx context.Context, m *Module) {
	waiting, done := context.WithTimeout(ctx, w.config.Timeout/2)
	defer done()
	places, cluster := m.placesToLook(w.config), w.config.Dir.Identity().Cluster
	answers := make(chan status, len(places))
	for _, address := range places {
		m.chores.Go(func() {
			answer, _ := askStatus(ctx, m.Port, address)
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
			if heard = append(heard, answer.Node); m.IsMajority(heard) {
				time.AfterFunc(w.config.Timeout/10, done)
			}
		case <-waiting.Done():
			return
		}
	}
}

func (w *rollbackWatch) keepSaved(ctx context.Context, r *raft.Raft) {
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
func (w *rollbackWatch) keepTelling(ctx context.Context, m *Module) {
	for w.tell(ctx, m); pause.For(ctx, tellInterval); {
		for view := m.View(); !view.Leading; view = m.View() {
			select {
			case <-view.Changed:
			case <-ctx.Done():
				return
			}
		}
		select {
		case <-w.untold:
			w.tell(ctx, m)
		case <-ctx.Done():
		}
	}
}

func (w *rollbackWatch) tell(ctx context.Context, m *Module) {
	members, told := addressesOf(m.Raft), sightings{}
	for node := range members {
		told[node] = w.Seen(node)
	}
	// A leader has on disk all that it has committed.
	before, committed, own := m.View(), m.Raft.CommitIndex(), w.Stamp()
	if before.Leading && before.Term == own.Term {
		own.Index = committed
	}
	told[w.self] = []peer.Stamp{own}
	for node, address := range members {
		if node != w.self {
			m.chores.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, statusTimeout)
				defer cancel()
				_, _ = call[status](ctx, m.Port, address, request{Sightings: &told}) // One that misses this gets the next.
			})
		}
	}
}

// watchedTransport notes what followers acknowledge.
type watchedTransport struct {
	fullTransport
	watch *rollbackWatch
}

// AppendEntries implements raft.Transport. Entries of earlier terms do not count: a deposed leader may still be syncing one.
func (t watchedTransport) AppendEntries(id raft.ServerID, address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	err := t.fullTransport.AppendEntries(id, address, request, response)
	if err == nil && response.Success && len(request.Entries) > 0 {
		if last := request.Entries[len(request.Entries)-1]; last.Term == request.Term {
			t.watch.passOn(t.watch.known.NoteFollower(hraft.NodeID(id), last.Term, last.Index))
		}
	}
	return err
}

// watchedLog notes what the leader has sent.
type watchedLog struct {
	raft.LogStore
	watch *rollbackWatch
	views *views
}

// StoreLogs implements raft.LogStore. A leader sends its newest entry while it still syncs that one, but no other.
func (l watchedLog) StoreLogs(entries []*raft.Log) error {
	if view := l.views.current.Load(); len(entries) > 0 && view.Leader != 0 && view.Leader != l.watch.self {
		if last := entries[len(entries)-1]; last.Term == view.Term {
			l.watch.passOn(l.watch.known.NoteLeader(view.Leader, last.Term, last.Index-1))
		}
	}
	return l.LogStore.StoreLogs(entries)
}
