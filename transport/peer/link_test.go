package peer

import (
	"bytes"
	"errors"
	"net"
	"os"
	"runtime"
	"testing"
	"time"
)

func linkPair(t *testing.T) (dialed, accepted *Link) {
	a, b := openPort(t, 7, 1), openPort(t, 7, 2)
	dialed, err := a.DialLink(t.Context(), 2, b.config.Address)
	must(t, err)
	return dialed, next(t, b.Links())
}

// rawLink returns a link whose other end sends only what the test writes.
func rawLink(t *testing.T) (net.Conn, *Link) {
	a, b := openPort(t, 7, 1), openPort(t, 7, 2)
	raw, err := a.dial(t.Context(), kindLink, 2, b.config.Address)
	must(t, err)
	return raw, next(t, b.Links())
}

func TestFramesOfConcurrentSendersStayWholeAndOrdered(t *testing.T) {
	dialed, accepted := linkPair(t)
	if dialed.Peer() != 2 || accepted.Peer() != 1 {
		t.Fatalf("peers are %d and %d", dialed.Peer(), accepted.Peer())
	}
	sizes := []int{0, 1, linkBufferBytes + 1, 5*firstPayloadBytes + 3, 9}
	kinds := []byte{0, 1, 255}
	for _, kind := range kinds {
		go func() {
			for _, size := range sizes {
				_ = dialed.Send(kind, bytes.Repeat([]byte{kind}, size)) // a failure shows in Receive
			}
		}()
	}
	seen := map[byte]int{}
	for range len(kinds) * len(sizes) {
		kind, payload, err := accepted.Receive()
		must(t, err)
		if !bytes.Equal(payload, bytes.Repeat([]byte{kind}, sizes[seen[kind]])) {
			t.Fatalf("frame %d of sender %d is wrong", seen[kind], kind)
		}
		seen[kind]++
	}
}

func TestIdleLinkStaysUp(t *testing.T) {
	t.Parallel()
	dialed, accepted := linkPair(t)
	time.AfterFunc(2*linkPatience, func() { _ = dialed.Send(1, nil) })
	_, _, err := accepted.Receive()
	must(t, err)
}

func TestSilentPeerFailsReceiveWithoutItsClaimedMemory(t *testing.T) {
	raw, link := rawLink(t)
	_, err := raw.Write([]byte{0x40, 0, 0, 0, 1})
	must(t, err)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _, err = link.Receive()
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrSilent) || used > 16<<20 {
		t.Fatalf("got %v after allocating %d bytes", err, used)
	}
}

// pausedConn outsleeps its first deadline, as a stopped process does.
type pausedConn struct {
	net.Conn
	woke bool
}

func (c *pausedConn) Read(p []byte) (int, error) {
	if !c.woke {
		c.woke = true
		time.Sleep(3 * silenceTick)
		return 0, os.ErrDeadlineExceeded
	}
	return c.Conn.Read(p)
}

func TestOwnPauseIsNotSilence(t *testing.T) {
	t.Parallel()
	raw, link := rawLink(t)
	must(t, link.Send(1, nil))
	reader := watchfulReader{conn: &pausedConn{Conn: raw}, patience: 2 * silenceTick}
	_, err := reader.Read(make([]byte, 1))
	must(t, err)
}

func TestFrozenPeerClosesTheLinkInsteadOfBlockingSend(t *testing.T) {
	_, link := rawLink(t)
	payload := make([]byte, 1<<20)
	var err error
	for sent := 0; err == nil && sent < 2*maxBacklogBytes; sent += len(payload) {
		err = link.Send(1, payload)
	}
	if !errors.Is(err, ErrBacklog) || link.conn.Unsent() != 0 {
		t.Fatalf("got %v with %d bytes queued", err, link.conn.Unsent())
	}
}
