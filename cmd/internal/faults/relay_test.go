package faults

import (
	"net"
	"testing"
	"time"
)

func (p pair) expectLate(from, to net.Conn, delay time.Duration) {
	p.t.Helper()
	sent := time.Now()
	p.send(from, "late")
	if p.expect(to, "late"); time.Since(sent) < delay {
		p.t.Errorf("the bytes came after %v", time.Since(sent))
	}
}

func TestARelayDelaysBothWays(t *testing.T) {
	p := newPair(t)
	relay, err := NewRelay(p.b.PeerListen, quiet)
	must(t, err)
	defer relay.Close()
	caller, err := net.Dial("tcp", relay.Addr())
	must(t, err)
	defer func() { _ = caller.Close() }()
	callee, err := p.listener.Accept()
	must(t, err)
	defer func() { _ = callee.Close() }()
	p.expectLate(caller, callee, quiet)
	p.expectLate(callee, caller, quiet)
}

func TestDistanceOutlastsHealing(t *testing.T) {
	p := newPair(t)
	p.distance = quiet
	p.HealNetwork()
	caller, callee := p.connect("raft")
	p.expectLate(callee, caller, quiet)
}
