package admin

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"raftlist/node/consensus"
	"raftlist/transport/pause"
	"raftlist/transport/peer"
	"raftlist/transport/resp/shard"
)

const (
	// Members are asked every rollCallInterval, so that a node that is cut off knows where to send its clients.
	rollCallInterval = 2 * time.Second
	// They are also asked on behalf of clients, but never within rollCallPause of the last time.
	rollCallPause = 20 * time.Millisecond
	// A client waits rollCallPatience for that at most. ioredis gives a node one second.
	rollCallPatience = 300 * time.Millisecond
)

// Roster keeps what cluster-mode clients are told. Members tell each other of their cluster ports in
// answer to the question for their status, so nothing about those is in the log, and it works in every version.
type Roster struct {
	admin   *Admin
	clients Clients
	address shard.Address

	// members are those that had a cluster port when they last answered. This node is one, once it is a member.
	members atomic.Pointer[[]shard.Member]
	// next is closed at the end of the next roll call to begin, and wanted asks for that to be soon.
	next   atomic.Pointer[chan struct{}]
	wanted chan struct{}
}

// Roster returns the roster of a node whose cluster port clients reach at address.
func (a *Admin) Roster(clients Clients, address shard.Address) *Roster {
	r := &Roster{admin: a, clients: clients, address: address, wanted: make(chan struct{}, 1)}
	r.members.Store(new([]shard.Member))
	r.next.Store(new(make(chan struct{})))
	return r
}

// Port is what this node tells the other members.
func (r *Roster) Port() consensus.ClusterPort {
	return consensus.ClusterPort{Host: r.address.Host, Port: r.address.Port, Serving: !r.clients.Stopping() && !r.clients.CutOff()}
}

// Run returns when ctx ends.
func (r *Roster) Run(ctx context.Context, module *consensus.Module) {
	for ctx.Err() == nil {
		done, changed := r.next.Swap(new(make(chan struct{}))), module.View().Changed
		answers := module.Members(ctx)
		for i := range answers {
			if answers[i].Node == r.admin.config.Self {
				answers[i].ClusterPort = r.Port()
			}
		}
		r.members.Store(new(withPorts(answers, *r.members.Load())))
		close(*done)
		pause.For(ctx, rollCallPause)
		select {
		case <-r.wanted:
		case <-changed:
		case <-time.After(rollCallInterval):
		case <-ctx.Done():
		}
	}
}

// withPorts picks the members that have a cluster port. Those that did not answer keep what they had before.
func withPorts(answers []consensus.MemberStatus, before []shard.Member) (members []shard.Member) {
	for _, answer := range answers {
		port := answer.ClusterPort
		m := shard.Member{Node: answer.Node, Address: shard.Address{Host: port.Host, Port: port.Port}, Applied: answer.Applied}
		if at := indexOfNode(before, m.Node); answer.Unreachable != nil && at >= 0 {
			m = before[at]
		}
		switch {
		case m.Port == 0:
			continue
		case answer.Unreachable != nil && !peer.IsRefusal(answer.Unreachable):
			m.Health = shard.Silent
		case !port.Serving || !answer.Voter:
			m.Health = shard.Down
		}
		members = append(members, m)
	}
	return members
}

func indexOfNode(members []shard.Member, node uint64) int {
	return slices.IndexFunc(members, func(m shard.Member) bool { return m.Node == node })
}

// Refresh implements shard.Source, as does Topology.
func (r *Roster) Refresh(ctx context.Context) {
	if r.clients.CutOff() {
		return
	}
	done := r.next.Load()
	select {
	case r.wanted <- struct{}{}:
	default:
	}
	pause.Until(ctx, *done, rollCallPatience)
}

// Topology adds what this node knows at this moment to the last roll call.
func (r *Roster) Topology() shard.Topology {
	config := &r.admin.config
	t := shard.Topology{Cluster: config.Dir.Identity().Cluster, Members: *r.members.Load(), CutOff: r.clients.CutOff()}
	if at := indexOfNode(t.Members, config.Self); at >= 0 {
		t.Self = t.Members[at]
	} else {
		t.Self = shard.Member{Node: config.Self, Address: r.address, Health: shard.Down}
		t.Members = append(slices.Clone(t.Members), t.Self)
	}
	if cluster := r.admin.cluster.Load(); cluster != nil {
		view := cluster.View()
		if t.Term = view.Term; cluster.router.HasQuorum() {
			t.Leader = view.Leader
		}
	}
	return t
}
