package admin

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"raftlist/node/consensus"
	"raftlist/node/write/outbox"
	"raftlist/transport/pause"
	"raftlist/transport/resp"
	"raftlist/transport/resp/sentinel"
)

const (
	// A new leader is announced at once. Nothing signals its address being applied, or a link failing.
	announcePause = 100 * time.Millisecond
	// cutOffTime without a way to a majority is no election: by then commands fail.
	cutOffTime = outbox.HoldTime
)

// announcer keeps what Sentinel clients are told up to date.
type announcer struct {
	self uint64
	// address is where clients reach this node.
	address string
	replica Replica
	outbox  Outbox
	logger  *slog.Logger
}

// run returns when ctx ends.
func (a announcer) run(ctx context.Context, module *consensus.Module, router Router, server *resp.Server) {
	module.OnClientAnnounced(server.Expect)
	for hadQuorum := time.Now(); ctx.Err() == nil; {
		view := module.View()
		d := a.directory(view.Leader, module.Raft.Nodes(), module.Voters())
		d.NotifyMaster = func(ctx context.Context, client netip.Addr) error {
			if view.Leading {
				server.Expect(client)
				return nil
			}
			return module.AnnounceClient(ctx, view.LeaderAddress, client)
		}
		if router.HasQuorum() && !a.outbox.Stalled() {
			hadQuorum = time.Now()
		}
		if d.CutOff = time.Since(hadQuorum) >= cutOffTime; d.CutOff && !server.CutOff() {
			a.logger.Warn("cannot reach a majority; not ready, and closing Sentinel clients' connections")
		}
		server.Announce(d)
		pause.Until(ctx, view.Changed, pause.ToBeat(announcePause))
	}
}

// directory names the leader as the master, if its address is known. A node that has no cluster yet counts as cut off.
func (a announcer) directory(leader uint64, nodes []uint64, voters int) sentinel.Directory {
	d, shown := sentinel.Directory{Quorum: voters/2 + 1, CutOff: len(nodes) == 0}, a.replica.Summary()
	for _, node := range nodes {
		address := shown.Member(node).Profile.Address
		if node == a.self {
			address = a.address
		}
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			continue
		}
		endpoint := sentinel.Endpoint{Node: node, Host: host, Port: port}
		if node != a.self {
			d.Others = append(d.Others, endpoint)
		}
		if node == leader {
			d.Master = endpoint
		}
	}
	return d
}
