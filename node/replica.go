package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/fsm"
	"raftlist/fsm/codec"
	"raftlist/fsm/entry"
	"raftlist/fsm/pubsub"
	"raftlist/node/consensus/hraft"
	"raftlist/node/outbox"
	"raftlist/node/store"
)

// glanceTime outlasts any ordinary entry.
const glanceTime = 100 * time.Millisecond

// replica is this node's copy of the state, as Raft sees it. It
// applies entries and passes their effects to those who wait for them.
type replica struct {
	self, boot uint64
	dir        *store.Dir
	outbox     *outbox.Outbox
	queries    *queries
	followers  *followers
	growth     *logGrowth
	wallClock  func() time.Time
	life       context.Context
	fatal      func(error)
	// subscribers is set before Raft starts.
	subscribers subscribers

	restoring atomic.Bool
	// leaderChanges counts the terms whose leader this node has known, of which leaderTerm is the last.
	leaderChanges, leaderTerm atomic.Uint64

	published atomic.Pointer[figures]

	mu          machineLock
	machine     *fsm.Machine
	clock       clusterClock
	appliedTerm uint64
	// broken stops all applying: going on past an entry that was skipped would diverge.
	broken error
}

// subscribers are this node's, as resp.Server keeps them.
type subscribers interface {
	Deliver([]pubsub.Event)
	DisconnectSubscribers()
}

var _ raft.ConfigurationStore = (*replica)(nil)

// Apply implements raft.FSM.
func (r *replica) Apply(log *raft.Log) any {
	e, err := entry.Decode(log.Data)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.stop(fmt.Errorf("cannot apply log entry %d: %w", log.Index, err))
	} else if e.Version > r.machine.Version() {
		r.recordVersion(e.Version)
	}
	if r.checkOwnBatches(e.Batches); r.broken != nil {
		return nil
	}
	outcomes := r.machine.Apply(log.Index, e, r.wantsOutcome)
	r.appliedTerm = log.Term
	usedBytes := r.publish().Stats.UsedBytes
	r.clock.observe(log.Term, r.machine.Now().Cluster, time.Now())
	for i := range outcomes {
		if outcomes[i].ID.Node == r.self {
			r.outbox.Finish(outcomes[i])
		} else {
			r.followers.answer(&outcomes[i])
		}
	}
	if events := r.machine.Events(r.self); len(events) > 0 && r.reachedThisBoot() {
		r.subscribers.Deliver(events)
	}
	r.wake()
	r.growth.add(len(log.Data), usedBytes)
	return nil
}

// reachedThisBoot is false while the log still speaks of an earlier start's connections, whose ids are in use again.
func (r *replica) reachedThisBoot() bool { return r.machine.Member(r.self).Last.Boot == r.boot }

func (r *replica) stop(cause error) {
	if r.broken == nil {
		r.broken = cause
		r.fatal(cause)
	}
}

func (r *replica) recordVersion(version entry.Version) {
	if err := r.dir.RaiseVersion(version); err != nil {
		r.stop(err)
	}
}

func (r *replica) wantsOutcome(id entry.BatchID) bool {
	if id.Node == r.self {
		return r.outbox.Awaits(id)
	}
	return r.followers.linked(id.Node)
}

// wake asks for batches from the nodes whose waiters they would serve.
// Each node does so for itself; the leader's hints only save time.
func (r *replica) wake() {
	for _, last := range r.machine.Awaited() {
		if last.Node == r.self {
			r.outbox.Wake(last)
		} else {
			r.followers.hint(last)
		}
	}
	if r.machine.Overlooked(r.self) {
		r.outbox.Wake(r.machine.Member(r.self).Last)
	}
}

// StoreConfiguration implements raft.ConfigurationStore.
func (r *replica) StoreConfiguration(index uint64, configuration raft.Configuration) {
	var nodes []uint64
	for _, server := range configuration.Servers {
		nodes = append(nodes, hraft.NodeID(server.ID))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.broken == nil {
		r.machine.SetMembers(index, nodes)
		r.publish()
		r.wake()
	}
}

// Snapshot implements raft.FSM.
func (r *replica) Snapshot() (raft.FSMSnapshot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return snapshot{r.machine.Snapshot(), r.life}, r.broken
}

// Restore implements raft.FSM. Raft would carry on after a failure, so that is fatal here.
func (r *replica) Restore(source io.ReadCloser) error {
	r.restoring.Store(true)
	defer r.restoring.Store(false)
	restored, err := fsm.Restore(source)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		if errors.Is(err, codec.ErrDamaged) {
			err = r.dir.SnapshotDamage(err)
		}
		r.stop(err)
		return err
	}
	r.machine = restored
	r.publish()
	if r.checkOwnLastBatch(restored.Member(r.self).Last); r.broken != nil {
		return nil // The node is stopping, and must answer nobody from this state.
	}
	r.recordVersion(restored.Version())
	r.clock.restart(restored.Now().Cluster, time.Now())
	r.growth.reset()
	if r.reachedThisBoot() {
		r.subscribers.DisconnectSubscribers() // The skipped entries may have had messages for them.
	}
	r.outbox.Restored(restored)
	r.wake()
	return nil
}

// read lets f look at the machine between entries, for which it waits as long as a slow command takes.
func (r *replica) read(f func(*fsm.Machine)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f(r.machine)
}

// readWithin is read, unless ctx ends first.
func (r *replica) readWithin(ctx context.Context, f func(*fsm.Machine)) (ok bool) {
	if ok = r.mu.lockWithin(ctx); ok {
		defer r.mu.Unlock()
		f(r.machine)
	}
	return ok
}

// glance is read for a report, which had better be incomplete than late.
func (r *replica) glance(f func(*fsm.Machine)) (ok bool) {
	ctx, cancel := context.WithTimeout(r.life, glanceTime)
	defer cancel()
	return r.readWithin(ctx, f)
}

// now returns the time to put in an entry.
func (r *replica) now() entry.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.nowLocked()
}

func (r *replica) nowLocked() entry.Time {
	return entry.Time{Wall: r.wallClock().UnixMilli(), Cluster: r.clock.at(time.Now())}
}
