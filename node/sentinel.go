package node

import (
	"context"
	"net"
	"time"

	"raftlist/node/consensus"
	"raftlist/transport/resp"
)

// A new leader is announced at once. Its address may yet have to be applied, so the
// directory is renewed soon afterwards, and then ever more rarely.
const (
	firstDirectoryPause = 25 * time.Millisecond
	lastDirectoryPause  = time.Second
)

// announce keeps what Sentinel clients are told up to date, until ctx ends.
func announce(ctx context.Context, server *resp.Server, member *consensus.Member, r *replica) {
	for wait := firstDirectoryPause; ctx.Err() == nil; {
		view := member.View()
		var nodes []uint64
		for _, s := range member.Raft.GetConfiguration().Configuration().Servers {
			nodes = append(nodes, consensus.NodeID(s.ID))
		}
		server.Announce(directory(r, view.Leader, nodes, member.Voters()))
		select {
		case <-view.Changed:
			wait = firstDirectoryPause
		case <-time.After(wait):
			wait = min(wait+wait/2, lastDirectoryPause)
		case <-ctx.Done():
		}
	}
}

// directory names the leader, or else this node: the only other one known to be alive.
func directory(r *replica, leader uint64, nodes []uint64, voters int) resp.Directory {
	d := resp.Directory{Quorum: voters/2 + 1}
	d.Master, _ = endpoint(r.self, r.outbox.Profile().Address)
	shown := r.figures()
	for _, node := range nodes {
		if other, known := endpoint(node, shown.Member(node).Profile.Address); known && node != r.self {
			if d.Others = append(d.Others, other); node == leader {
				d.Master = other
			}
		}
	}
	return d
}

func endpoint(node uint64, address string) (e resp.Endpoint, known bool) {
	host, port, err := net.SplitHostPort(address)
	return resp.Endpoint{Node: node, Host: host, Port: port}, err == nil
}
