// Package node runs one member of a cluster. This file only wires its parts together.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/node/consensus"
	"raftlist/node/outbox"
	"raftlist/node/store"
	"raftlist/transport/pause"
	"raftlist/transport/resp"
)

// Run serves until stop ends, and then returns nil. After an error the caller
// must exit the process: a disk may be hung, so the data directory stays open.
func Run(stop context.Context, config Config) error {
	// life outlasts stop, because draining needs the node at work.
	life, fail := context.WithCancelCause(context.Background())
	defer fail(nil)

	if err := config.check(); err != nil {
		return err
	}
	clients, err := listen(config.Listen, "--listen")
	if err != nil {
		return err
	}
	defer func() { _ = clients.Close() }()
	peers, err := listen(config.PeerListen, "--peer-listen")
	if err != nil {
		return err
	}
	defer func() { _ = peers.Close() }()
	dir, err := store.Open(config.DataDir, store.Options{LogStore: config.LogStore, Logger: config.Logger, Fatal: fail})
	if err != nil {
		return err
	}
	r, err := newReplica(life, config, dir, clients.Addr().(*net.TCPAddr), fail)
	if err != nil {
		return err
	}
	go tick(life, r.outbox)

	front := &frontend{name: config.Name, version: config.Version, replica: r, upgrade: &upgrade{dir: dir, logger: config.Logger}}
	server := newServer(config, front)
	r.subscribers = server
	offerMembership(server, front)
	offerBackup(server, front)
	stopWeb, err := serveWeb(config, front, server, fail)
	if err != nil {
		return err
	}
	defer stopWeb()
	governMemory(life, server, r)
	go func() {
		if err := server.Serve(clients); err != nil {
			fail(err)
		}
	}()
	config.Logger.Info("listening", "clients", clients.Addr(), "peers", peers.Addr(), "data", config.DataDir)

	running, cancel := until(life, stop.Done())
	defer cancel()
	member, err := consensus.Start(running, consensus.Config{Dir: dir, Listener: peers, Peers: config.Peers,
		Address: cmp.Or(config.PeerAdvertise, config.PeerListen), Secret: config.Secret, Password: config.Password,
		FSM: r, Logger: config.Logger, Fatal: fail})
	if err == nil {
		err = guardAgainstRivals(life, config, member, dir.Identity())
	}
	if err == nil {
		r.outbox.SetCluster(dir.Identity().Cluster)
		front.member.Store(member)
		go r.followers.accept(member.Port.Links())
		go route(life, member, r)
		go announce(life, server, member, r)
		go front.upgrade.run(life, member, front.nameOf)
		go compact(life, member.Raft, r.growth, config.Logger)
		<-running.Done()
	} else if running.Err() == nil {
		fail(err)
	}

	drain(life, server, front)
	if member != nil && life.Err() == nil {
		if err := member.HandOver(life); err != nil {
			config.Logger.Warn("stopping without handing the leadership over", "reason", err)
		}
	}
	failure := context.Cause(life)
	fail(nil)
	if member != nil {
		err := member.Close()
		if failure == nil && errors.Is(err, context.DeadlineExceeded) && r.mu.holder() != 0 {
			config.Logger.Warn("stopping in the middle of a slow command; the log has it, and the next start runs it again")
			return nil
		}
		failure = cmp.Or(failure, err)
	}
	if failure != nil {
		return failure
	}
	return dir.Close()
}

func newServer(config Config, front *frontend) *resp.Server {
	server := resp.NewServer(front, config.Logger)
	if config.Password != "" {
		server.RequirePassword(config.Password)
	}
	if config.TLS != nil {
		server.RequireTLS(config.TLS)
	}
	server.FollowVersions(front.upgrade.versions)
	server.Announce(directory(front.replica, 0, nil, 0))
	return server
}

func newReplica(life context.Context, config Config, dir *store.Dir, bound *net.TCPAddr, fatal func(error)) (*replica, error) {
	memory, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		return nil, fmt.Errorf("finding the size of this machine's memory: %w", err)
	}
	address, err := config.clientAddress(bound.Port)
	if err != nil {
		return nil, err
	}
	self := dir.Identity().Node
	profile := entry.Profile{Name: config.Name, Address: address, MemoryBytes: int64(memory)}
	r := &replica{self: self, boot: dir.Boot(), dir: dir, outbox: outbox.New(self, dir.Boot(), profile), queries: newQueries(), followers: newFollowers(config.Logger),
		growth: newLogGrowth(), wallClock: config.WallClock, life: life, fatal: fatal, machine: fsm.New()}
	if r.wallClock == nil {
		r.wallClock = time.Now
	}
	r.clock.restart(0, time.Now())
	return r, nil
}

func tick(ctx context.Context, box *outbox.Outbox) {
	ticker := time.NewTicker(outbox.TickInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		<-ticker.C
		box.Tick()
	}
}

// drain finishes the commands under way, then sends the cancels and put-backs that closing connections leaves.
func drain(life context.Context, server *resp.Server, front *frontend) {
	member, box := front.member.Load(), front.replica.outbox
	ctx, cancel := front.whileDraining(life)
	defer cancel()
	server.Shutdown(ctx)
	for member != nil && member.View().Leader != 0 && !box.Idle() && ctx.Err() == nil {
		pause.For(ctx, time.Millisecond)
	}
}
