package faults

import (
	"context"
	"net"
	"time"
)

// Relay puts a distance before any server on loopback. A Cluster needs none: see Options.Distance.
type Relay struct {
	network *Network
	addr    string
}

// NewRelay passes connections on to the target, and delays their bytes each way.
func NewRelay(target string, delay time.Duration) (*Relay, error) {
	n := newNetwork(delay)
	addr, err := n.listen(func(caller net.Conn) {
		ctx, reset := context.WithCancel(n.ctx)
		defer reset()
		resetWhenDone(ctx, caller)
		n.splice(ctx, &stream{}, caller, caller, target)
	})
	if err != nil {
		return nil, err
	}
	return &Relay{n, addr}, nil
}

// Addr is where the relay listens.
func (r *Relay) Addr() string { return r.addr }

// Close resets every connection.
func (r *Relay) Close() { r.network.closeProxies() }
