package faults

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"raftlist/cmd/internal/localcluster"
)

const (
	patience = 30 * time.Second
	// quiet is how long a test listens to conclude that nothing comes.
	quiet = 50 * time.Millisecond
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pair is two nodes, of which a dials b.
type pair struct {
	*Network
	t        *testing.T
	a, b     *localcluster.Node
	listener net.Listener
}

func newPair(t *testing.T) pair {
	listener, err := net.Listen("tcp", localcluster.Loopback(0))
	must(t, err)
	p := pair{newNetwork(0), t, &localcluster.Node{}, &localcluster.Node{PeerListen: listener.Addr().String()}, listener}
	for _, node := range []*localcluster.Node{p.a, p.b} {
		node.PeerAdvertise, err = p.addProxy(node)
		must(t, err)
	}
	t.Cleanup(func() { p.closeProxies(); _ = listener.Close() })
	return p
}

func (p pair) dial(kind string) (caller net.Conn, opening string) {
	caller, err := net.Dial("tcp", p.b.PeerAdvertise)
	must(p.t, err)
	p.t.Cleanup(func() { _ = caller.Close() })
	opening = fmt.Sprintf(`{"kind":%q,"from":%q}`+"\n", kind, p.a.PeerAdvertise)
	p.send(caller, opening)
	return caller, opening
}

func (p pair) connect(kind string) (caller, callee net.Conn) {
	caller, opening := p.dial(kind)
	callee, err := p.listener.Accept()
	must(p.t, err)
	p.t.Cleanup(func() { _ = callee.Close() })
	p.expect(callee, opening)
	return caller, callee
}

func (p pair) send(conn net.Conn, text string) {
	_, err := io.WriteString(conn, text)
	must(p.t, err)
}

func (p pair) read(conn net.Conn, size int, wait time.Duration) (string, error) {
	must(p.t, conn.SetReadDeadline(time.Now().Add(wait)))
	buffer := make([]byte, size)
	size, err := io.ReadFull(conn, buffer)
	return string(buffer[:size]), err
}

func (p pair) expect(conn net.Conn, want string) {
	p.t.Helper()
	if got, err := p.read(conn, len(want), patience); got != want {
		p.t.Fatalf("read %q, %v; want %q", got, err, want)
	}
}

func (p pair) expectSilence(conn net.Conn) {
	p.t.Helper()
	if got, err := p.read(conn, 1, quiet); !errors.Is(err, os.ErrDeadlineExceeded) {
		p.t.Fatalf("read %q, %v; want silence", got, err)
	}
}

func (p pair) expectEnd(conn net.Conn) {
	p.t.Helper()
	if got, err := p.read(conn, 1, patience); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		p.t.Fatalf("read %q, %v; want the end", got, err)
	}
}

func TestACutHoldsOneDirectionAndItsEnd(t *testing.T) {
	p := newPair(t)
	caller, callee := p.connect("raft")
	p.Cut(p.b, p.a)
	p.send(caller, "there")
	p.expect(callee, "there")
	p.send(callee, "back")
	must(t, callee.Close())
	p.expectSilence(caller)
	p.Heal(p.b, p.a)
	p.expect(caller, "back")
	p.expectEnd(caller)
}

func TestADeadNodeRefusesUnlessItIsCutOff(t *testing.T) {
	p := newPair(t)
	must(t, p.listener.Close())
	refused, _ := p.dial("raft")
	p.expectEnd(refused)
	p.Cut(p.b, p.a)
	unanswered, _ := p.dial("raft")
	p.expectSilence(unanswered)
}

func TestALinkThatLostAnswersNeverGoesOn(t *testing.T) {
	p := newPair(t)
	follower, leader := p.connect("link")
	raftCaller, raftCallee := p.connect("raft")
	p.DropAnswers()
	p.send(leader, "lost")
	p.send(follower, "batch")
	p.send(raftCallee, "ack")
	p.expect(leader, "batch")
	p.expect(raftCaller, "ack")
	for deadline := time.Now().Add(patience); !p.hasLostBytes(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("nothing was dropped")
		}
	}
	p.HealNetwork()
	p.expectEnd(follower)
	p.send(raftCallee, "more")
	p.expect(raftCaller, "more")
}

func (p pair) hasLostBytes() (lost bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for s := range p.streams {
		lost = lost || s.lossy
	}
	return lost
}

func TestAResetLosesWhatACutHeld(t *testing.T) {
	p := newPair(t)
	caller, callee := p.connect("raft")
	p.Cut(p.a, p.b)
	p.send(caller, "held")
	p.ResetConnections(p.a)
	p.HealNetwork()
	p.expectEnd(callee)
	p.expectEnd(caller)
}

func TestDelayedBytesKeepTheirOrder(t *testing.T) {
	p := newPair(t)
	caller, callee := p.connect("raft")
	p.Delay(quiet, quiet)
	start := time.Now()
	for digit := range 10 {
		p.send(caller, fmt.Sprint(digit))
	}
	p.expect(callee, "0123456789")
	if took := time.Since(start); took < quiet {
		t.Errorf("the bytes came after only %v", took)
	}
}
