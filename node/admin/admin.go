// Package admin is what a node does for operators and tools, beside running commands:
// status, membership changes, backups, upgrades, the facts for Sentinel and cluster-mode clients, and metrics.
package admin

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/types/queue"
	"raftlist/node/consensus"
	"raftlist/node/replica"
	"raftlist/node/store"
	"raftlist/node/write/outbox"
	"raftlist/transport/resp"
)

// peekTime outlasts any ordinary entry.
const peekTime = 100 * time.Millisecond

// Replica is the node's copy of the state.
type Replica interface {
	Summary() *replica.Summary
	Activity() fsm.Activity
	Lock() replica.State
	LockWithin(context.Context) (replica.State, bool)
	Restoring() bool
	WallClock() time.Time
}

// Dir is the node's data directory.
type Dir interface {
	Identity() store.Identity
	Boot() uint64
	SnapshotIndex() uint64
	FirstLogIndex() uint64
	Blocks() *store.Blocks
	Version() entry.Version
	RaiseVersion(entry.Version) error
}

// Outbox passes commands through the log.
type Outbox interface {
	Open(conn uint64) *outbox.Session
	Stalled() bool
}

// Router knows the node's way to the leader.
type Router interface {
	HasQuorum() bool
	LeaderChanges() uint64
}

// Config describes the node.
type Config struct {
	Self    uint64
	Profile entry.Profile
	// Release is the program's version.
	Release string
	Dir     Dir
	Replica Replica
	Outbox  Outbox
	Logger  *slog.Logger
}

// Admin answers from the node's start on, also before it has found its cluster.
type Admin struct {
	config  Config
	upgrade *upgrade
	// cluster is nil until Start.
	cluster atomic.Pointer[cluster]
}

type cluster struct {
	*consensus.Module
	router Router
}

// New returns the admin of a node that has no cluster yet.
func New(config Config) *Admin {
	return &Admin{config: config, upgrade: &upgrade{dir: config.Dir, logger: config.Logger}}
}

// Offer binds the subcommands of RAFTLIST. Call it before the server serves.
func (a *Admin) Offer(server *resp.Server) {
	server.Offer("status", a.replyWithStatus)
	server.Offer("member", a.changeMembership)
	server.Offer("backup", newBackups(a.config.Self, a.config.Outbox, a.config.Replica).stream)
	server.FollowVersions(a.versions)
	server.Announce(a.announcer().directory(0, nil, 0))
}

// Start is for when the node has found its cluster. What it starts runs until ctx ends.
func (a *Admin) Start(ctx context.Context, module *consensus.Module, router Router, server *resp.Server) {
	a.cluster.Store(&cluster{module, router})
	go a.announcer().run(ctx, module, router, server)
	go a.upgrade.run(ctx, module, a.nameOf)
}

func (a *Admin) announcer() announcer {
	return announcer{self: a.config.Self, address: a.config.Profile.Address, replica: a.config.Replica, outbox: a.config.Outbox, logger: a.config.Logger}
}

// peek looks at the state for a report, which had better be incomplete than late.
func peek(r Replica, look func(*fsm.Machine)) (ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), peekTime)
	defer cancel()
	state, ok := r.LockWithin(ctx)
	if ok {
		defer state.Unlock()
		look(state.Machine)
	}
	return ok
}

// presentQueues is a view in which ages go on rising while the cluster is idle.
func presentQueues(r Replica, m *fsm.Machine) queue.View {
	return m.Queues().At(entry.Time{Wall: r.WallClock().UnixMilli()})
}
