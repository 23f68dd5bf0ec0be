// Package replica is a node's copy of the state, as Raft sees it. It applies entries,
// carries out their effects, takes and restores snapshots, and keeps the cluster's clock.
//
// Raft calls the methods of raft.FSM one at a time. Each changes the machine under a lock, and
// carries out the effects after releasing it but before returning. So effects keep the order of
// the log, reads do not wait for them, and whoever hears of an entry finds it in the state.
package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/fsm"
	"raftlist/fsm/block"
	"raftlist/fsm/codec"
	"raftlist/fsm/entry"
	"raftlist/node/consensus/hraft"
	"raftlist/node/store"
)

// Dir is the node's data directory.
type Dir interface {
	RaiseVersion(entry.Version) error
	SnapshotDamage(cause error) error
	MarkEarlierCopy(evidence string) error
	CheckStamps(source string, seen ...store.Stamp) error
}

// Blocks are the directory's. See store.Blocks for the methods.
type Blocks interface {
	block.Store
	Load(io.Reader) (*fsm.Machine, error)
	Freeze(*fsm.Machine) *store.Frozen
	Hold() (release func())
	SealedBytes() int64
	KeptBytes() int64
}

// Config is what a replica needs.
type Config struct {
	// Self is the node's id, and Boot numbers this start of it.
	Self, Boot  uint64
	Dir         Dir
	Blocks      Blocks
	Outbox      Outbox
	Followers   Followers
	Subscribers Subscribers
	// Monitors may be nil.
	Monitors Monitors
	// WallClock is the source of Unix time. Nil is the system's clock.
	WallClock func() time.Time
	// Fatal is called once, when the replica cannot go on.
	Fatal func(error)
}

// Replica is safe for concurrent use, apart from the methods that are Raft's to call.
type Replica struct {
	config  Config
	life    context.Context
	growth  *logGrowth
	garbage blockGarbage
	// saving is the newest snapshot that Raft was given.
	saving *snapshot
	// broken stops all applying: going on past an entry that was skipped would diverge. Only Raft's calls use it.
	broken error

	summary   atomic.Pointer[Summary]
	restoring atomic.Bool
	effecting turns
	activity  activity

	mu          machineLock
	machine     *fsm.Machine
	clock       clusterClock
	appliedTerm uint64
	announced   uint64
	// applied, if somebody waits for it, is closed by the next entry.
	applied chan struct{}
}

var _ raft.ConfigurationStore = (*Replica)(nil)

// New returns an empty replica. Snapshots under way are abandoned when life ends.
func New(life context.Context, config Config) *Replica {
	if config.WallClock == nil {
		config.WallClock = time.Now
	}
	r := &Replica{config: config, life: life, growth: newLogGrowth(), machine: fsm.New()}
	r.machine.SealInto(config.Blocks)
	r.summary.Store(&Summary{Version: r.machine.Version()})
	r.clock.restart(0, time.Now())
	return r
}

// Apply implements raft.FSM.
func (r *Replica) Apply(log *raft.Log) any {
	e, err := entry.Decode(log.Data)
	if err != nil {
		r.stop(fmt.Errorf("cannot apply log entry %d: %w", log.Index, err))
	} else if e.Version > r.Summary().Version {
		r.stop(r.config.Dir.RaiseVersion(e.Version))
	}
	if r.checkOwnBatches(e.Batches); r.broken != nil {
		return nil
	}
	r.carryOut(r.apply(log, e))
	now := r.footprint()
	if threshold := r.growth.add(len(log.Data), now.residentBytes); r.garbage.pressing(now, threshold) {
		r.growth.wake()
	}
	return nil
}

func (r *Replica) apply(log *raft.Log, e entry.Entry) (todo effects) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// What a node replays after a start is no news.
	if monitors := r.config.Monitors; monitors != nil && monitors.Watched() && r.reachedThisBoot(r.machine) {
		r.machine.Trace(r.config.Self, monitors)
		defer r.machine.Trace(r.config.Self, nil)
	}
	todo.outcomes = r.machine.Apply(log.Index, e, r.wantsOutcome)
	if r.appliedTerm = log.Term; r.machine.AudienceBeyond(r.config.Self) {
		r.announced++
	}
	if r.applied != nil {
		close(r.applied)
		r.applied = nil
	}
	r.activity.collect(r.machine)
	r.summary.Store(summarise(r.machine))
	r.clock.observe(log.Term, r.machine.Now().Cluster, time.Now())
	if events := r.machine.Events(r.config.Self); len(events) > 0 && r.reachedThisBoot(r.machine) {
		todo.events = events
	}
	todo.wakes = r.wakes(r.machine)
	return todo
}

// reachedThisBoot is false while the log still speaks of an earlier start's connections, whose ids are in use again.
func (r *Replica) reachedThisBoot(m *fsm.Machine) bool {
	return m.Member(r.config.Self).Last.Boot == r.config.Boot
}

// stop does nothing if cause is nil.
func (r *Replica) stop(cause error) {
	if cause != nil && r.broken == nil {
		r.broken = cause
		r.config.Fatal(cause)
	}
}

// StoreConfiguration implements raft.ConfigurationStore.
func (r *Replica) StoreConfiguration(index uint64, configuration raft.Configuration) {
	if r.broken != nil {
		return
	}
	var nodes []uint64
	for _, server := range configuration.Servers {
		nodes = append(nodes, hraft.NodeID(server.ID))
	}
	r.mu.Lock()
	r.machine.SetMembers(index, nodes)
	r.summary.Store(summarise(r.machine))
	todo := effects{wakes: r.wakes(r.machine)}
	r.mu.Unlock()
	r.carryOut(todo)
}

// Snapshot implements raft.FSM.
func (r *Replica) Snapshot() (raft.FSMSnapshot, error) {
	if r.broken != nil {
		return nil, r.broken
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.saving = &snapshot{life: r.life}
	r.saving.state.Store(r.config.Blocks.Freeze(r.machine))
	r.garbage.reset(r.footprint())
	return r.saving, nil
}

// Restore implements raft.FSM. Raft would carry on after a failure, so that is fatal here.
//
// Two states may not fit in memory, so the old one goes first. The lock is held until there is a
// new one, and after a failure for ever: the node is stopping, and has no state to answer from.
func (r *Replica) Restore(source io.ReadCloser) error {
	if r.broken != nil {
		return r.broken
	}
	r.restoring.Store(true)
	defer r.restoring.Store(false)
	r.mu.Lock()
	r.dropMachine()
	sealedBytes := r.config.Blocks.SealedBytes()
	restored, err := r.config.Blocks.Load(source)
	if err != nil {
		if errors.Is(err, codec.ErrDamaged) {
			err = r.config.Dir.SnapshotDamage(err)
		}
		r.stop(err)
		return err
	}
	if r.checkOwnLastBatch(restored.Member(r.config.Self).Last); r.broken != nil {
		return nil
	}
	r.stop(r.config.Dir.RaiseVersion(restored.Version()))
	skippedMessages, endBatch, wakes := r.reachedThisBoot(restored), r.config.Outbox.Restoring(restored), r.wakes(restored)
	r.machine = restored
	r.summary.Store(summarise(restored))
	r.clock.restart(restored.Now().Cluster, time.Now())
	r.mu.Unlock()

	r.growth.reset()
	// No snapshot names what was sealed during the load, so one is due.
	loaded := r.footprint()
	loaded.sealedBytes = sealedBytes
	r.garbage.reset(loaded)
	if skippedMessages {
		r.config.Subscribers.DisconnectSubscribers()
	}
	endBatch()
	r.carryOut(effects{wakes: wakes})
	return nil
}

// dropMachine frees the state now, since the collector would let the heap grow by its size first.
func (r *Replica) dropMachine() {
	if r.saving != nil {
		r.saving.Release()
	}
	used := r.machine.UsedBytes() > 0
	if r.machine = nil; used {
		runtime.GC()
	}
}

// Restoring reports whether a snapshot is being loaded.
func (r *Replica) Restoring() bool { return r.restoring.Load() }
