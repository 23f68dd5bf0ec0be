// Package consensus brings up a running, safe Raft: its configuration, founding
// or joining a cluster, and keeping the membership right.
package consensus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
	"golang.org/x/sync/semaphore"

	"raftlist/node/consensus/hraft"
	"raftlist/node/store"
	"raftlist/transport/peer"
)

const (
	heartbeatTimeout = 500 * time.Millisecond
	commitTimeout    = 200 * time.Millisecond
	maxAppendEntries = 32
	shutdownTimeout  = 5 * time.Second
)

// ErrRemoved reports that the cluster has removed this node.
var ErrRemoved = errors.New("this node was removed from its cluster; to add it as a new member, start it with an empty data directory")

// Config is what a member needs to start.
type Config struct {
	Dir      *store.Dir
	Listener net.Listener // the bound peer port; Start owns it, even if it fails
	Address  string       // the peer address as other nodes dial it
	Peers    []string     // peer addresses; empty for a single node, and without its own the node can only join
	Secret   string       // shared by all nodes
	Password string       // of the clients; serves as Secret if that is empty, and without either the peer port is open
	FSM      raft.ConfigurationStore
	Logger   *slog.Logger
	// Timeout is Raft's heartbeat timeout, election timeout and leader's lease. 0 is the default.
	Timeout time.Duration
	// Fatal is called when the member cannot go on, as with ErrRemoved. It must
	// not wait for Close.
	Fatal func(error)
}

// Module is one node's consensus module: its Raft, its peer port and its part in the membership.
type Module struct {
	Raft *raft.Raft
	Port *peer.Port

	self       uint64
	log        *overlappedLog
	progress   *progress
	views      *views
	succession *succession
	admissions *admissions
	referrals  *referrals
	cancel     context.CancelFunc
	chores     sync.WaitGroup
	closing    sync.Once
}

// Start blocks until the node knows its cluster and Raft runs; there may be no
// leader yet. Once it has returned, ctx no longer matters.
func Start(ctx context.Context, config Config) (*Module, error) {
	var err error
	if config.Address, config.Peers, err = tidyAddresses(config.Address, config.Peers); err != nil {
		return nil, errors.Join(err, config.Listener.Close())
	}
	config.Timeout = cmp.Or(config.Timeout, heartbeatTimeout)
	identity := config.Dir.Identity()
	if identity.Removed {
		return nil, errors.Join(ErrRemoved, config.Listener.Close())
	}
	if err := config.Dir.EarlierCopy(); err != nil {
		return nil, errors.Join(err, config.Listener.Close())
	}
	secret, err := peer.NewSecret(cmp.Or(config.Secret, config.Password))
	if err != nil {
		return nil, errors.Join(err, config.Listener.Close())
	}
	var grace func() bool
	if config.Secret == "" && secret != nil {
		grace = func() bool { return config.Dir.Identity().Cluster != 0 }
	}
	desk := &desk{config: config, watch: newRollbackWatch(config)}
	port := peer.Open(config.Listener, peer.Config{
		Node: identity.Node, Address: config.Address, Secret: secret, Logger: config.Logger, Version: config.Dir.Version, Control: desk.answer,
		Grace: grace, Witness: desk.watch,
	})
	m := &Module{Port: port, self: identity.Node, views: newViews(), referrals: &desk.referrals}
	if err := m.start(ctx, config, desk); err != nil {
		return nil, errors.Join(err, port.Close())
	}
	return m, nil
}

func (m *Module) start(ctx context.Context, config Config, desk *desk) error {
	identity, err := discover(ctx, config, m.Port)
	if err != nil {
		return err
	}
	founding, err := bootstrap(config.Dir, identity)
	if err != nil {
		return fmt.Errorf("founding the cluster: %w", err)
	}
	settings := raftConfig(identity.Node, config.Timeout, config.Logger)
	// Raft's goroutines start before NewRaft returns.
	var running atomic.Pointer[Module]
	m.progress = newProgress(config.Logger)
	retained := &retainingLog{LogStore: installLog{config.Dir.Log(), config.Dir.Snapshots()}, room: config.Dir.Log(), progress: m.progress}
	stored := watchedLog{retained, desk.watch, m.views}
	log := &overlappedLog{LogStore: stored, needsFollowers: func() bool {
		return running.Load() != nil && m.Raft.State() == raft.Leader && !m.IsMajority([]uint64{identity.Node})
	}}
	commitIndex := func() uint64 {
		if running.Load() == nil {
			return 0
		}
		return m.Raft.CommitIndex()
	}
	m.log = log
	machine := &pacedMachine{ConfigurationStore: config.FSM}
	transport := peer.NewTransport(m.Port, peer.Holdings{Log: log, SnapshotIndex: config.Dir.SnapshotIndex, Backlog: machine.backlog}, settings.Logger)
	tracked := trackedTransport{watchedTransport{transport, desk.watch}, m.progress, log, func(id raft.ServerID) bool {
		return running.Load() != nil && votersOf(m.Raft).has(hraft.NodeID(id))
	}}
	stable := termWatcher{singleVotes{config.Dir.Stable()}, m.views}
	m.Raft, err = raft.NewRaft(settings, machine, log, stable, config.Dir.Snapshots(), pacedTransport{tracked, log, commitIndex})
	if err != nil {
		return errors.Join(fmt.Errorf("starting Raft: %w", err), transport.Close())
	}
	running.Store(m)
	transport.Attach(m.Raft)
	m.views.follow(m.Raft, identity.Node)
	if err := m.leaveBehind(config); err != nil {
		return errors.Join(err, m.Raft.Shutdown().Error())
	}
	ctx, m.cancel = context.WithCancel(context.Background())
	desk.watch.begin(ctx, m, func() { m.Port.SetCluster(identity.Cluster) })
	m.succession = &succession{self: identity.Node, member: m, transport: transport, tick: silenceTick(config.Timeout), logger: config.Logger,
		silenced: make(chan struct{}, 1)}
	desk.succession.Store(m.succession)
	m.admissions = &admissions{self: identity.Node, version: config.Dir.Version, raft: m.Raft, port: m.Port, transport: transport, logger: config.Logger, busy: semaphore.NewWeighted(1)}
	desk.admissions.Store(m.admissions)

	if servers := m.Raft.GetConfiguration().Configuration().Servers; len(servers) == 1 {
		campaign(m.Raft, config.Logger)
	} else if founding {
		m.chores.Go(func() {
			if awaitMajority(ctx, m.Port, identity, config.Timeout) {
				campaign(m.Raft, config.Logger)
			}
		})
	}
	applicant := newApplicant(config, m, m.admissions)
	m.chores.Go(func() { applicant.run(ctx) })
	m.chores.Go(func() { m.callStrays(ctx, config.Peers) })
	m.chores.Go(func() { m.succession.listen(ctx) })
	m.chores.Go(func() { m.succession.run(ctx) })
	m.chores.Go(func() { retained.run(ctx, m.Raft) })
	m.chores.Go(func() { supplySnapshots(ctx, m.Raft, config.Dir.Log(), transport.SnapshotsWanted(), config.Logger) })
	return nil
}

func raftConfig(node uint64, timeout time.Duration, logger *slog.Logger) *raft.Config {
	config := raft.DefaultConfig()
	config.LocalID = hraft.ServerID(node)
	config.Logger = newRaftLogger(logger)
	// The extra nanosecond is for campaign to take away.
	config.HeartbeatTimeout = timeout + 1
	config.ElectionTimeout = timeout + 1
	config.LeaderLeaseTimeout = timeout
	config.CommitTimeout = commitTimeout
	config.MaxAppendEntries = maxAppendEntries
	// Raft counts entries; the caller takes snapshots by bytes.
	config.SnapshotThreshold = math.MaxUint64
	config.SnapshotInterval = 24 * time.Hour
	config.ShutdownOnRemove = false
	config.NoLegacyTelemetry = true
	return config
}

// campaign has Raft look at its heartbeat timer now, as it does whenever the
// timeout shrinks. Unlike TimeoutNow this goes through pre-vote and does nothing
// on a node that has heard from a leader. It works once.
func campaign(r *raft.Raft, logger *slog.Logger) {
	settings := r.ReloadableConfig()
	settings.HeartbeatTimeout--
	if err := r.ReloadConfig(settings); err != nil {
		logger.Warn("cannot start the first election early", "error", err)
	}
}

// View returns what this node knows of the leadership.
func (m *Module) View() hraft.View { return *m.views.current.Load() }

// Close stops Raft and closes the port. If the disk or the state machine hangs,
// it gives up after a few seconds and says so. The directory stays open.
func (m *Module) Close() (err error) {
	m.closing.Do(func() {
		m.cancel()
		stopped := m.Raft.Shutdown()
		// Raft waits for its calls to peers, which closing the port ends.
		err = m.Port.Close()
		ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
		defer cancel()
		if late := await(ctx, func() raft.Future { m.chores.Wait(); return settled{stopped, m.log} }); late != nil {
			err = errors.Join(err, fmt.Errorf("stopping Raft: %w", late))
		}
	})
	return err
}

// await starts an operation and waits for it no longer than ctx, since Raft's
// futures can hang for ever after a shutdown.
func await(ctx context.Context, start func() raft.Future) error {
	done := make(chan error, 1)
	go func() { done <- start().Error() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
