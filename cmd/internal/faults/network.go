package faults

import (
	"context"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"

	"raftlist/cmd/internal/localcluster"
)

// Network carries the traffic between nodes, through a proxy in front of each
// peer port. Clients are not affected. Its methods are safe for concurrent use.
type Network struct {
	running  sync.WaitGroup
	distance time.Duration // a delay that is never healed

	mu        sync.Mutex
	listeners []net.Listener
	nodes     map[string]*localcluster.Node // by the address of the proxy
	cuts      map[direction]chan struct{}   // closed on healing
	delay     time.Duration
	jitter    time.Duration
	lagging   *localcluster.Node
	lag       time.Duration
	dropping  bool
	dropped   int
	transfers []*Transfer
	holding   context.Context // ends when transfers may go on
	streams   map[*stream]struct{}
	ctx       context.Context
	stop      context.CancelFunc
}

// direction is the way bytes travel, whichever end opened their connection.
type direction struct{ from, to *localcluster.Node }

func (d direction) reverse() direction { return direction{d.to, d.from} }

func newNetwork(distance time.Duration) *Network {
	n := &Network{distance: distance, nodes: map[string]*localcluster.Node{}, cuts: map[direction]chan struct{}{}, streams: map[*stream]struct{}{}}
	n.ctx, n.stop = context.WithCancel(context.Background())
	return n
}

// Cut stops all bytes on their way from one node to another, and any news of a
// closed or refused connection. Neither node is told. As with TCP, what was sent
// meanwhile arrives late after Heal, unless ResetConnections comes first.
func (n *Network) Cut(from, to *localcluster.Node) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if d := (direction{from, to}); n.cuts[d] == nil {
		n.cuts[d] = make(chan struct{})
	}
}

// Partition cuts both directions between each node of one side and each of the
// other. A node on neither side is a bridge.
func (n *Network) Partition(side, other []*localcluster.Node) {
	for _, a := range side {
		for _, b := range other {
			n.Cut(a, b)
			n.Cut(b, a)
		}
	}
}

// Isolate cuts a node off from all others.
func (c *Cluster) Isolate(node *localcluster.Node) {
	c.Partition([]*localcluster.Node{node}, c.Except(node))
}

// Heal undoes one Cut.
func (n *Network) Heal(from, to *localcluster.Node) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.heal(direction{from, to})
}

func (n *Network) heal(d direction) {
	if healed := n.cuts[d]; healed != nil {
		close(healed)
		delete(n.cuts, d)
	}
}

// HealNetwork ends every cut, the delay and the dropping of answers.
func (n *Network) HealNetwork() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for d := range n.cuts {
		n.heal(d)
	}
	n.delay, n.jitter, n.lag = 0, 0, 0
	n.passAnswers()
}

// PassAnswers ends DropAnswers alone.
func (n *Network) PassAnswers() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.passAnswers()
}

func (n *Network) passAnswers() {
	n.dropping = false
	for s := range n.streams {
		if s.lossy {
			s.reset()
		}
	}
}

// Delay makes all bytes arrive later by delay plus up to jitter, each way and in order.
func (n *Network) Delay(delay, jitter time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.delay, n.jitter = delay, jitter
}

// LagLog delays Raft's traffic to one node, and not its forwarding link, until HealNetwork.
func (n *Network) LagLog(node *localcluster.Node, lag time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lagging, n.lag = node, lag
}

// DropAnswers discards what a leader sends on forwarding links, until
// HealNetwork. Batches on open links still reach it, and Raft is undisturbed.
// A link that has lost bytes never delivers another, and is reset on healing.
func (n *Network) DropAnswers() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dropping = true
}

// ResetConnections resets the peer connections to and from the given nodes,
// losing whatever is on its way.
func (n *Network) ResetConnections(nodes ...*localcluster.Node) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for s := range n.streams {
		if slices.Contains(nodes, s.dialed.from) || slices.Contains(nodes, s.dialed.to) {
			s.reset()
		}
	}
}

// arrival is when bytes sent now are due.
func (n *Network) arrival(s *stream, d direction) time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	delay := n.distance + n.delay + rand.N(n.jitter+1)
	if d.to == n.lagging && !s.forwarding {
		delay += n.lag
	}
	return time.Now().Add(delay)
}

// waitOpen waits while d is cut. It reports false if ctx ends first.
func (n *Network) waitOpen(ctx context.Context, d direction) bool {
	n.mu.Lock()
	healed := n.cuts[d]
	n.mu.Unlock()
	if healed != nil {
		select {
		case <-healed:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// loses decides whether the next bytes of s in direction d are discarded.
func (n *Network) loses(s *stream, d direction) bool {
	if !s.forwarding || d == s.dialed {
		return false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if s.lossy = s.lossy || n.dropping; s.lossy {
		n.dropped++
	}
	return s.lossy
}

// Dropped counts the pieces of traffic that DropAnswers has discarded so far.
func (n *Network) Dropped() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.dropped
}
