package hraft

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

// CommitTimeout is how long an idle leader waits, at least, before it tells followers of a commit.
const CommitTimeout = 200 * time.Millisecond

const maxAppendEntries = 32

// Config is what an instance needs to start.
type Config struct {
	Node     uint64
	Storage  Storage
	Network  Network // closed when Raft has shut down
	FSM      raft.ConfigurationStore
	Observer Observer
	Logger   *slog.Logger
	// Timeout is Raft's heartbeat timeout, election timeout and leader's lease.
	Timeout time.Duration
	// Upgraded reports whether all members take plain appends, and several entries in flight. It must not wait.
	Upgraded func() bool
}

// Instance is a running Raft with every patch in place.
type Instance struct {
	*raft.Raft

	logger       *slog.Logger
	storage      Storage
	upgraded     func() bool
	views        *views
	progress     *progress
	retained     *retainingLog
	log          *overlappedLog
	inbound      *inbound
	outbound     *outbound
	early        *earlyCommits
	promises     promises
	distance     distance
	pipelineLeft chan struct{}
	// stopping is closed by Shutdown.
	stopping chan struct{}
	stopOnce sync.Once
}

// Start starts Raft. The caller runs Maintain beside it.
func Start(config Config) (*Instance, error) {
	storage, state := config.Storage, &state{self: config.Node}
	settings := raftConfig(config.Node, config.Timeout, config.Logger)
	i := &Instance{logger: config.Logger, storage: storage, upgraded: config.Upgraded, views: newViews(), progress: newProgress(config.Logger),
		pipelineLeft: make(chan struct{}, 1), stopping: make(chan struct{})}

	// Each line wraps the one before, so the last is nearest to Raft. The package comment says why the order matters.
	var log raft.LogStore = installLog{storage.Log, storage.Snapshots}
	i.retained = &retainingLog{LogStore: log, room: storage.Log, progress: i.progress}
	log = observedLog{i.retained, config.Observer, config.Node, i.views}
	i.early = &earlyCommits{LogStore: log, changed: make(chan struct{}, 1)}
	i.log = &overlappedLog{LogStore: i.early, needsFollowers: state.needsFollowers, synced: i.synced, free: make(chan struct{}, 1)}

	var stable raft.StableStore = singleVotes{storage.Stable}
	stable = termWatcher{stable, i.views}

	machine := &pacedMachine{ConfigurationStore: config.FSM}

	i.outbound = newOutbound(config.Network, history{i.log, storage.SnapshotIndex}, state, config.Upgraded, settings.Logger)
	i.inbound = newInbound(i.outbound, machine.backlog)
	recorded := func(transport fullTransport) fullTransport {
		transport = observedTransport{transport, config.Observer}
		transport = trackedTransport{transport, i.progress, i.log, state.isVoter}
		return durableTransport{transport, i.log}
	}
	// Nothing may wait between movedTransport's check and Raft's use of the answer.
	vet := func(transport fullTransport) fullTransport { return movedTransport{recorded(transport), state.hasLeft} }
	transport := recorded(timedTransport{i.inbound, &i.distance, state})
	transport = pacedTransport{transport, state.commitIndex}
	transport = movedTransport{transport, state.hasLeft}
	transport = pipelinedTransport{transport, vet, i.inbound, i.outbound.openPipeline, i.overlaps, i.pipelineLeft, config.Network.Context()}

	var err error
	if i.Raft, err = raft.NewRaft(settings, machine, i.log, stable, storage.Snapshots, transport); err != nil {
		return nil, errors.Join(fmt.Errorf("starting Raft: %w", err), transport.Close())
	}
	state.attach(i.Raft)
	i.views.follow(i.Raft, config.Node)
	return i, nil
}

func raftConfig(node uint64, timeout time.Duration, logger *slog.Logger) *raft.Config {
	config := raft.DefaultConfig()
	config.LocalID = ServerID(node)
	config.Logger = newRaftLogger(logger)
	// The extra nanosecond is for Campaign to take away.
	config.HeartbeatTimeout = timeout + 1
	config.ElectionTimeout = timeout + 1
	config.LeaderLeaseTimeout = timeout
	config.CommitTimeout = CommitTimeout
	config.MaxAppendEntries = maxAppendEntries
	// Raft counts entries; the caller takes snapshots by bytes.
	config.SnapshotThreshold = math.MaxUint64
	config.SnapshotInterval = 24 * time.Hour
	config.ShutdownOnRemove = false
	config.NoLegacyTelemetry = true
	return config
}

// Maintain shortens the log as followers pass it, takes the snapshots that they need, resumes appends and commits early, until ctx ends.
func (i *Instance) Maintain(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { i.early.run(ctx, i.inbound) })
	running.Go(func() { resumeAppends(ctx, i.Raft, i.pipelineLeft) })
	running.Go(func() { i.retained.run(ctx, i.Raft, i.storage.BlockBytes) })
	supplySnapshots(ctx, i.Raft, i.storage.Log, i.outbound.snapshotWanted, i.logger)
	running.Wait()
}

// View returns what this node knows of the leadership.
func (i *Instance) View() View { return *i.views.current.Load() }

// Role is "leader", "candidate" or "follower", which is also what a stopped node counts as.
func (i *Instance) Role() string {
	if state := i.State(); state != raft.Shutdown {
		return strings.ToLower(state.String())
	}
	return "follower"
}

// HasQueuedEntries reports whether committed entries wait for the state machine.
func (i *Instance) HasQueuedEntries() bool { return i.Stats()["fsm_pending"] != "0" }

// Append gives an entry the next place in the log, and returns a function that
// waits until it is applied. After an error it may or may not be committed.
func (i *Instance) Append(data []byte) (applied func() error) {
	return until(i.stopping, i.Apply(data, 0)).Error
}

// NextSync returns a channel that receives when the log has next been synced. It is for one caller.
func (i *Instance) NextSync() <-chan struct{} {
	select {
	case <-i.log.free:
	default:
	}
	return i.log.free
}

// Window is how many entries a leader should have in flight: one, unless most of an entry's time is the network's.
func (i *Instance) Window() int {
	if !i.upgraded() {
		return 1
	}
	return i.distance.entries()
}

func (i *Instance) overlaps() bool { return i.Window() > 1 }

func (i *Instance) synced(stored Stored, took time.Duration) {
	if i.distance.synced(took); i.overlaps() {
		i.promises.synced(stored)
	}
}

// AwaitApplied waits, on the leader, until all earlier entries are applied.
func (i *Instance) AwaitApplied() error { return until(i.stopping, i.Barrier(0)).Error() }

// Servers returns the members in the latest configuration, which may be uncommitted.
func (i *Instance) Servers() []raft.Server { return serversOf(i.Raft) }

// IsMajority reports whether most voters are among the nodes.
func (i *Instance) IsMajority(nodes []uint64) bool { return isMajority(i.Servers(), nodes) }

// WriterPause takes an entry that this leader has just committed, how long that took and the size of
// the resident state. It returns how long to wait before the next entry, so that a member can catch up.
func (i *Instance) WriterPause(entryBytes int, took time.Duration, stateBytes int64) time.Duration {
	return i.progress.wrote(entryBytes, took, stateBytes)
}

// Shutdown stops Raft. Once the future is done, nothing is being written to the log.
func (i *Instance) Shutdown() raft.Future {
	i.stopOnce.Do(func() { close(i.stopping) })
	return settled{i.Raft.Shutdown(), i.log}
}
