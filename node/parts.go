package node

import (
	"context"
	"log/slog"
	"time"

	"raftlist/fsm/entry"
	"raftlist/node/admin"
	"raftlist/node/consensus"
	"raftlist/node/read"
	"raftlist/node/replica"
	"raftlist/node/route"
	"raftlist/node/space"
	"raftlist/node/store"
	"raftlist/node/write"
	"raftlist/node/write/outbox"
	"raftlist/transport/pause"
	"raftlist/transport/resp"
	"raftlist/transport/resp/commands"
	"raftlist/transport/resp/session"
)

// parts are what a node is made of. Each is given only the others that it needs.
type parts struct {
	dir       *store.Dir
	logger    *slog.Logger
	server    *resp.Server
	outbox    *outbox.Outbox
	followers *write.Followers
	replica   *replica.Replica
	reader    *read.Reader
	admin     *admin.Admin
	space     space.Reporter
	// router is nil until start.
	router *route.Router
}

// assemble makes a node that can take clients, and holds their commands until it is started.
func assemble(life context.Context, config Config, dir *store.Dir, profile entry.Profile, fatal func(error)) *parts {
	self := dir.Identity().Node
	n := &parts{dir: dir, logger: config.Logger, outbox: outbox.New(self, dir.Boot(), profile), followers: write.NewFollowers()}
	// What is not sealed goes into every snapshot, so a small disk counts as little memory.
	dir.Blocks().SealBy(config.sealPolicy(min(profile.MemoryBytes, dir.ScaleBytes()/4)))
	n.server = resp.NewServer(n, config.Logger)
	n.replica = replica.New(life, replica.Config{Self: self, Boot: dir.Boot(), Dir: dir, Blocks: dir.Blocks(), Outbox: n.outbox, Followers: n.followers,
		Subscribers: n.server.Subscribers(), Monitors: n.server.Monitors(), WallClock: config.WallClock, Fatal: fatal})
	n.space = space.Reporter{Self: self, Dir: dir, Replica: n.replica, Outbox: n.outbox, Logger: config.Logger}
	n.reader = read.NewReader(self, n.replica)
	n.admin = admin.New(admin.Config{Self: self, Profile: profile, Release: config.Version, Dir: dir, Replica: n.replica, Outbox: n.outbox, Logger: config.Logger})

	if config.Password != "" {
		n.server.RequirePassword(config.Password)
	}
	if config.TLS != nil {
		n.server.RequireTLS(config.TLS)
	}
	n.server.LimitBuffers(int(min(max(profile.MemoryBytes/32, 32<<20), resp.DefaultBufferBytes)))
	n.admin.Offer(n.server)
	go n.tick(life)
	go n.checkPolls(life)
	return n
}

func (n *parts) tick(ctx context.Context) {
	pause.For(ctx, pause.ToBeat(outbox.TickInterval))
	ticker := time.NewTicker(outbox.TickInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		<-ticker.C
		n.outbox.SetVersion(n.replica.Summary().Version)
		n.outbox.Tick()
	}
}

// checkPolls is apart from tick, since a read can wait for a slow command.
func (n *parts) checkPolls(ctx context.Context) {
	own := n.Open(0) // Connections are numbered from 1.
	for {
		select {
		case <-n.outbox.ChecksDue():
			for _, check := range n.outbox.Checks() {
				check.Finish(own.Query(check.Ask()))
			}
		case <-ctx.Done():
			return
		}
	}
}

// start connects the node to its cluster, until ctx ends.
func (n *parts) start(ctx context.Context, module *consensus.Module) {
	identity := n.dir.Identity()
	n.outbox.SetCluster(identity.Cluster)
	n.space.Start(ctx, module.Disks)
	n.router = route.New(route.Config{Self: identity.Node, Consensus: module, Replica: n.replica, Outbox: n.outbox,
		Followers: n.followers, Reader: n.reader, Version: n.dir.Version, Logger: n.logger})
	n.admin.Start(ctx, module, n.router, n.server)
	go n.router.Run(ctx)
	go n.replica.Compact(ctx, module.Raft, n.dir.Shares, n.logger)
}

// Open implements resp.Cluster.
func (n *parts) Open(conn uint64) session.Session {
	writes := n.outbox.Open(conn)
	return &struct {
		*outbox.Session
		read.Client
	}{writes, n.reader.Client(writes)}
}

// Status implements resp.Cluster.
func (n *parts) Status() commands.Status { return n.admin.Status() }

// Digest implements resp.Cluster.
func (n *parts) Digest() (index, digest uint64) { return n.admin.Digest() }
