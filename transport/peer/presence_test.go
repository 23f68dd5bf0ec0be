package peer

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/hashicorp/raft"
)

// listenWith returns the address of a server that treats every caller alike.
func listenWith(t *testing.T, treat func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			treat(conn)
		}
	}()
	return listener.Addr().String()
}

func hangUp(conn net.Conn) { _ = conn.Close() }

func TestOnlyARefusalShowsThatANodeIsGone(t *testing.T) {
	asker := openPort(t, 7, 2)
	for name, address := range map[string]string{
		"a proxy that hangs up": listenWith(t, hangUp),
		"another node":          openPort(t, 7, 3).config.Address,
		"a node still starting": openPort(t, 0, 1).config.Address,
	} {
		if !asker.Gone(t.Context(), 1, address) {
			t.Errorf("%s passes for the node", name)
		}
	}
	if asker.Gone(t.Context(), 1, openPort(t, 7, 1).config.Address) {
		t.Error("a running node without streams counts as gone")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if asker.Gone(ctx, 1, listenWith(t, func(conn net.Conn) { context.AfterFunc(t.Context(), func() { hangUp(conn) }) })) {
		t.Error("a node that is slow to answer counts as gone")
	}
}

func TestANodeIsNotGoneWhileItHasAStreamOpen(t *testing.T) {
	d, refusing := newDuo(t), listenWith(t, hangUp)
	must(t, next(t, d.send(raft.AppendEntriesRequest{Term: 5})))
	if d.follower.port.Gone(t.Context(), 1, refusing) {
		t.Fatal("a leader that cannot be dialed but sends heartbeats counts as gone")
	}
	must(t, d.leader.Close())
	next(t, d.follower.port.HangUps())
	if !d.follower.port.Gone(t.Context(), 1, refusing) {
		t.Fatal("a closed leader does not count as gone")
	}
}

func TestAnElectionIsDecidedOnAfterEarlierCallsHaveFinished(t *testing.T) {
	d := newDuo(t)
	for _, holds := range []bool{false, true} {
		// The main loop is at work on a call, and changes what the decision rests on.
		verdict, stood := !holds, make(chan bool, 1)
		go func() { stood <- d.follower.StandForElection(func() bool { return verdict }) }()
		verdict = holds
		if first, ok := next(t, d.follower.Consumer()).Command.(*raft.AppendEntriesRequest); !ok || first.Term != 0 {
			t.Fatalf("the first call is not one that Raft ignores: %+v", first)
		}
		if holds {
			if _, ok := next(t, d.follower.Consumer()).Command.(*raft.TimeoutNowRequest); !ok {
				t.Fatal("Raft was not told to stand")
			}
		}
		if next(t, stood) != holds {
			t.Fatalf("stood is not %v", holds)
		}
	}
}
