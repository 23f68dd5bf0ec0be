// Package node runs one node of a cluster. It checks the configuration, wires the parts together, and stops them in order.
package node

import (
	"cmp"
	"context"
	"errors"
	"net"

	"raftlist/node/consensus"
	"raftlist/node/memory"
	"raftlist/node/rebuild"
	"raftlist/node/replica"
	"raftlist/node/store"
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
	profile, err := config.profile(clients.Addr().(*net.TCPAddr).Port)
	if err != nil {
		return err
	}
	n := assemble(life, config, dir, profile, fail)
	stopWeb, err := n.serveWeb(life, config, fail)
	if err != nil {
		return err
	}
	defer stopWeb()
	roster, stopClusterPort, err := n.serveClusterPort(config, fail)
	if err != nil {
		return err
	}
	defer stopClusterPort()
	memory.Govern(life, profile.MemoryBytes, func() int64 { return n.replica.Summary().Stats.UsedBytes })
	go func() {
		if err := n.server.Serve(clients); err != nil {
			fail(err)
		}
	}()
	config.Logger.Info("listening", "clients", clients.Addr(), "peers", peers.Addr(), "data", config.DataDir)

	running, cancel := context.WithCancel(life)
	defer cancel()
	defer context.AfterFunc(stop, cancel)()
	membership := consensus.Config{Dir: dir, Listener: peers, Peers: config.Peers, Address: config.peerAddress(),
		Secret: config.Secret, Password: config.Password, FSM: n.replica, DiskBytes: n.space.Measure(), Logger: config.Logger, Fatal: fail}
	if roster != nil {
		membership.ClusterPort = roster.Port
	}
	module, err := consensus.Start(running, membership)
	if err == nil {
		err = rebuild.GuardAgainstOtherClusters(life, module, dir.Identity(), config.Peers, config.Logger)
	}
	if err == nil {
		if n.start(life, module); roster != nil {
			go roster.Run(life, module)
		}
		<-running.Done()
	} else if running.Err() == nil {
		fail(err)
	}

	n.drain(life, module)
	if module != nil && life.Err() == nil {
		if err := module.HandOver(life); err != nil {
			config.Logger.Warn("stopping without handing the leadership over", "reason", err)
		}
	}
	failure := context.Cause(life)
	fail(nil)
	if module != nil {
		err := module.Close()
		if failure == nil && errors.Is(err, context.DeadlineExceeded) && n.replica.Work() != (replica.Work{}) {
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
