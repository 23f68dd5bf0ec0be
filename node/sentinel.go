package node

import (
	"context"
	"net"
	"net/netip"
	"time"

	"raftlist/node/consensus"
	"raftlist/node/consensus/hraft"
	"raftlist/node/outbox"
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

// announce keeps what Sentinel clients are told up to date, until ctx ends.
func announce(ctx context.Context, server *resp.Server, member *consensus.Module, r *replica) {
	member.OnClientAnnounced(server.Expect)
	for touched := time.Now(); ctx.Err() == nil; {
		view := member.View()
		var nodes []uint64
		for _, s := range member.Raft.GetConfiguration().Configuration().Servers {
			nodes = append(nodes, hraft.NodeID(s.ID))
		}
		d := directory(r, view.Leader, nodes, member.Voters())
		d.Refer = func(ctx context.Context, client netip.Addr) error {
			if view.Leading {
				server.Expect(client)
				return nil
			}
			return member.AnnounceClient(ctx, view.LeaderAddress, client)
		}
		if inTouch(member, r) && !r.outbox.Stalled() {
			touched = time.Now()
		}
		if d.CutOff = time.Since(touched) >= cutOffTime; d.CutOff && !server.CutOff() {
			r.followers.logger.Warn("cannot reach a majority; not ready, and closing Sentinel clients' connections")
		}
		server.Announce(d)
		pause.Until(ctx, view.Changed, announcePause)
	}
}

// directory names the leader as the master, if its address is known. A node that has no cluster yet counts as cut off.
func directory(r *replica, leader uint64, nodes []uint64, voters int) sentinel.Directory {
	d, shown := sentinel.Directory{Quorum: voters/2 + 1, CutOff: len(nodes) == 0}, r.figures()
	for _, node := range nodes {
		address := shown.Member(node).Profile.Address
		if node == r.self {
			address = r.outbox.Profile().Address
		}
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			continue
		}
		endpoint := sentinel.Endpoint{Node: node, Host: host, Port: port}
		if node != r.self {
			d.Others = append(d.Others, endpoint)
		}
		if node == leader {
			d.Master = endpoint
		}
	}
	return d
}
