package spill

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"
)

func TestExactlyTheUndosBeyondWhatArrivesAreUndone(t *testing.T) {
	const pieces, size = 64, 16 << 10
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	// Closing races with the start of draining at first, and later with its writes.
	for round := range 50 {
		far, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		near, err := listener.AcceptTCP()
		if err != nil {
			t.Fatal(err)
		}
		_ = near.SetWriteBuffer(64 << 10)
		var total atomic.Int64
		conn, undone := New(near, time.Minute), 0
		conn.CountIn(&total)
		_, _ = conn.Give(make([]byte, pieces*size))
		for i := range int64(pieces) {
			conn.AddUndo(Undo{End: (i + 1) * size, Run: func() { undone++ }, OwnBytes: 1, SharedBytes: size})
		}
		early, _ := io.CopyN(io.Discard, far, int64(round/2*size))
		_ = conn.Close()
		conn.RunUndos()
		late, err := io.Copy(io.Discard, far)
		_ = far.Close()
		if arrived := int(early+late) / size; err != nil || arrived+undone != pieces || total.Load() != 0 {
			t.Fatalf("%d pieces arrived, %d were undone, and %d bytes still count: %v", arrived, undone, total.Load(), err)
		}
	}
}
