// Package consensus keeps a node in its cluster. It founds or joins one, changes the membership,
// replaces a lost leader, notices a rolled-back directory and finds out what versions the members
// support. Nodes settle these things through control calls on the peer port. Raft itself runs in hraft.
package consensus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/raft"
	"golang.org/x/sync/semaphore"

	"raftlist/fsm/entry"
	"raftlist/node/consensus/hraft"
	"raftlist/node/store"
	"raftlist/transport/peer"
)

const (
	heartbeatTimeout = 500 * time.Millisecond
	shutdownTimeout  = 5 * time.Second
)

// ErrRemoved reports that the cluster has removed this node.
var ErrRemoved = errors.New("this node was removed from its cluster; to add it as a new member, start it with an empty data directory")

// Config is what a module needs to start.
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
	// ClusterPort, if set, is told to the members that ask. It must not wait.
	ClusterPort func() ClusterPort
	// DiskBytes is the room that the disk had for data at the start, and is told to the nodes that ask.
	DiskBytes int64
	// Fatal is called when the node cannot go on, as with ErrRemoved. It must
	// not wait for Close.
	Fatal func(error)
}

// Module is one node's consensus module: its Raft, its peer port and its part in the membership.
type Module struct {
	Raft *hraft.Instance
	Port *peer.Port
	// Disks has the DiskBytes that nodes told, if this start founded or joined the cluster.
	Disks map[uint64]int64

	self          uint64
	failover      *failover
	membership    *membership
	announcements *announcements
	cancel        context.CancelFunc
	background    sync.WaitGroup
	closing       sync.Once
}

// Start blocks until the node knows its cluster and Raft runs; there may be no
// leader yet. Once it has returned, ctx no longer matters.
func Start(ctx context.Context, config Config) (*Module, error) {
	var err error
	if config.Address, config.Peers, err = tidyAddresses(config.Address, config.Peers); err != nil {
		return nil, errors.Join(err, config.Listener.Close())
	}
	config.Timeout = cmp.Or(config.Timeout, heartbeatTimeout)
	if config.ClusterPort == nil {
		config.ClusterPort = func() ClusterPort { return ClusterPort{} }
	}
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
	control := &controlHandler{config: config, watch: newRollbackWatch(config)}
	port := peer.Open(config.Listener, peer.Config{
		Node: identity.Node, Address: config.Address, Secret: secret, Logger: config.Logger, Version: config.Dir.Version, Control: control.answer,
		Grace: grace, Stamps: control.watch,
	})
	m := &Module{Port: port, Disks: map[uint64]int64{}, self: identity.Node, announcements: &control.announcements}
	if err := m.start(ctx, config, control); err != nil {
		return nil, errors.Join(err, port.Close())
	}
	return m, nil
}

func (m *Module) start(ctx context.Context, config Config, control *controlHandler) error {
	identity, err := discover(ctx, config, m.Port, m.Disks)
	if err != nil {
		return err
	}
	storage := hraft.Storage{Log: config.Dir.Log(), Stable: config.Dir.Stable(), Snapshots: config.Dir.Snapshots(), SnapshotIndex: config.Dir.SnapshotIndex,
		BlockBytes: config.Dir.Blocks().KeptBytes}
	founding, err := bootstrap(storage, identity)
	if err != nil {
		return fmt.Errorf("founding the cluster: %w", err)
	}
	m.Raft, err = hraft.Start(hraft.Config{
		Node: m.self, Storage: storage, Network: m.Port, FSM: config.FSM, Observer: control.watch, Logger: config.Logger, Timeout: config.Timeout,
		Upgraded: func() bool { return config.Dir.Version() > entry.Oldest },
	})
	if err != nil {
		return err
	}
	if err := leaveBehind(config, m.Raft, m.Port); err != nil {
		return errors.Join(err, m.Raft.Shutdown().Error())
	}
	ctx, m.cancel = context.WithCancel(context.Background())
	control.watch.begin(ctx, m.Raft, m.Port, &m.background, func() { m.Port.SetCluster(identity.Cluster) })
	m.failover = newFailover(config, m.Raft, m.Port)
	control.failover.Store(m.failover)
	m.membership = &membership{self: m.self, version: config.Dir.Version, raft: m.Raft, port: m.Port, logger: config.Logger, busy: semaphore.NewWeighted(1)}
	control.membership.Store(m.membership)

	if len(m.Raft.Servers()) == 1 {
		m.Raft.Campaign()
	} else if founding {
		m.background.Go(func() {
			if awaitMajority(ctx, m.Port, identity, config.Timeout) {
				m.Raft.Campaign()
			}
		})
	}
	joiner := newJoiner(config, m.Raft, m.Port, m.membership)
	m.background.Go(func() { joiner.run(ctx) })
	m.background.Go(func() { callNonMembers(ctx, m.Raft, m.Port, config.Peers) })
	m.background.Go(func() { m.failover.listen(ctx) })
	m.background.Go(func() { m.failover.run(ctx) })
	m.background.Go(func() { m.Raft.Maintain(ctx) })
	return nil
}

// View returns what this node knows of the leadership.
func (m *Module) View() hraft.View { return m.Raft.View() }

// Voters returns how many members have a vote.
func (m *Module) Voters() int { return len(votersOf(m.Raft)) }

// LostLeader returns the node that this one replaced in the given term because
// most voters had lost it, or else 0.
func (m *Module) LostLeader(term uint64) uint64 {
	if l := m.failover.ended.Load(); l != nil && l.Term+1 == term {
		return l.Leader
	}
	return 0
}

// HearsLeader reports whether this node follows a leader whose heartbeats still arrive. Raft's
// own view is slower to notice, and stands still while its main loop waits for the machine.
func (m *Module) HearsLeader() bool {
	view := m.View()
	return view.Leader != 0 && !view.Leading && !m.failover.silent()
}

// OnClientAnnounced sets what is called when another member calls AnnounceClient. It must not wait.
func (m *Module) OnClientAnnounced(expect func(client netip.Addr)) {
	m.announcements.expect.Store(&expect)
}

// AnnounceClient tells the member at a peer address that a client is being sent to it, and returns once that member knows.
func (m *Module) AnnounceClient(ctx context.Context, address string, client netip.Addr) error {
	_, err := call[status](ctx, m.Port, address, request{Client: client})
	return err
}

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
		if late := hraft.Await(ctx, func() raft.Future { m.background.Wait(); return stopped }); late != nil {
			err = errors.Join(err, fmt.Errorf("stopping Raft: %w", late))
		}
	})
	return err
}
