package peer

import (
	"context"
	"time"

	"raftlist/fsm/entry"
	"raftlist/transport/pause"
)

const gracePollInterval = 100 * time.Millisecond

// beginGrace sets a context that lasts while nodes without a secret are let in. Nodes
// of version 1 make none from their password, and a cluster upgrades one node at a time.
func (p *Port) beginGrace() {
	grace, end := context.WithCancel(p.ctx)
	p.grace = grace
	if p.config.Grace == nil || p.config.Version() > entry.Oldest {
		end()
		return
	}
	p.serving.Go(func() {
		defer end()
		for !p.config.Grace() && pause.For(grace, gracePollInterval) {
		}
		if p.inGrace() {
			p.config.Logger.Warn("the peer port stays open to every local process until all members are upgraded")
		}
		for p.config.Version() == entry.Oldest && pause.For(grace, gracePollInterval) {
		}
	})
}

// inGrace reads the version last, since that is saved together with the cluster.
func (p *Port) inGrace() bool {
	return p.grace.Err() == nil && p.config.Grace() && p.config.Version() == entry.Oldest
}

// excuse reports whether a connection may do without the secret. If so, it closes when the grace ends.
func (p *Port) excuse(s *socket) bool {
	if !p.inGrace() {
		return false
	}
	stop := context.AfterFunc(p.grace, func() { _ = s.tcp.Close() })
	s.excused.Store(&stop)
	return true
}
