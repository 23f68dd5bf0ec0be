package spill

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pair(t *testing.T, stall time.Duration) (*Conn, net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = listener.Close() }()
	far, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	near, err := listener.Accept()
	must(t, err)
	conn := New(near.(*net.TCPConn), stall)
	t.Cleanup(func() { _, _ = conn.Close(), far.Close() })
	return conn, far
}

func TestWritesQueueAndArriveInOrder(t *testing.T) {
	conn, far := pair(t, time.Minute)
	source := rand.NewChaCha8([32]byte{1})
	want := make([]byte, 32<<20)
	_, _ = source.Read(want)
	send := func(rest []byte) {
		for len(rest) > 0 {
			piece := bytes.Clone(rest[:min(len(rest), 1+int(source.Uint64()%(1<<(source.Uint64()%20))))])
			n, err := conn.Write(piece)
			must(t, err)
			clear(piece)
			rest = rest[n:]
		}
	}
	send(want[:24<<20])
	if conn.Unsent() == 0 {
		t.Fatal("nothing was queued for a peer that does not read")
	}
	received := make(chan []byte)
	go func() { got, _ := io.ReadAll(far); received <- got }()
	send(want[24<<20:])
	must(t, conn.AwaitUnsentBelow(1))
	must(t, conn.Close())
	if !bytes.Equal(<-received, want) {
		t.Fatal("the bytes differ")
	}
}

func TestStalledPeerIsDropped(t *testing.T) {
	conn, _ := pair(t, 30*time.Millisecond)
	_, err := conn.Write(make([]byte, 32<<20))
	must(t, err)
	if err := conn.AwaitUnsentBelow(1); !errors.Is(err, ErrStalled) || conn.Unsent() != 0 {
		t.Fatalf("got %v with %d bytes queued", err, conn.Unsent())
	}
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, net.ErrClosed) {
		t.Fatalf("read: %v", err)
	}
}

func TestReadNowNeitherWaitsNorMindsTheDeadline(t *testing.T) {
	conn, _ := pair(t, time.Minute)
	must(t, conn.SetReadDeadline(time.Unix(1, 0)))
	if n, err := conn.ReadNow(make([]byte, 1)); n != 0 || err != nil {
		t.Fatalf("got %d, %v", n, err)
	}
	must(t, conn.Close())
	if _, err := conn.ReadNow(make([]byte, 1)); !errors.Is(err, net.ErrClosed) {
		t.Fatalf("after Close: %v", err)
	}
}

func TestPeerGoneBehindUnreadInput(t *testing.T) {
	conn, far := pair(t, time.Minute)
	_, err := far.Write([]byte("unread"))
	must(t, err)
	if conn.PeerGone() {
		t.Fatal("gone while connected")
	}
	must(t, far.Close())
	for deadline := time.Now().Add(10 * time.Second); !conn.PeerGone(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the close went unnoticed")
		}
	}
	if got, err := io.ReadAll(conn); string(got) != "unread" {
		t.Fatalf("read %q, %v", got, err)
	}
}
