package quick_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"testing"
	"time"

	"raftlist/transport/quick"
)

func pair(t *testing.T) (near, far *quick.Conn) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	dialed, dialErr := net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
	accepted, acceptErr := listener.AcceptTCP()
	if err := errors.Join(dialErr, acceptErr, listener.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = dialed.Close(), accepted.Close() })
	return quick.New(dialed), quick.New(accepted)
}

func TestMoreThanTheSocketHoldsArrivesWhole(t *testing.T) {
	near, far := pair(t)
	sent := make([]byte, 32<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	first, err := near.WriteNow(sent)
	if err != nil || first == 0 || first == len(sent) {
		t.Fatalf("with nobody reading, the socket took %d bytes: %v", first, err)
	}
	failure := make(chan error)
	go func() {
		_, err := near.Write(sent[first:])
		failure <- errors.Join(err, near.Close())
	}()
	received, err := io.ReadAll(far)
	if err := errors.Join(err, <-failure); err != nil || !bytes.Equal(received, sent) {
		t.Fatalf("received %d bytes of %d: %v", len(received), len(sent), err)
	}
}

func TestReadsEndAtADeadlineOrAClose(t *testing.T) {
	near, _ := pair(t)
	buffer := make([]byte, 1)
	if err := near.SetReadDeadline(time.Now().Add(time.Millisecond)); err != nil {
		t.Fatal(err)
	}
	if _, err := near.Read(buffer); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("past the deadline: %v", err)
	}
	if n, err := near.ReadNow(buffer); n != 0 || err != nil {
		t.Fatalf("ReadNow gave %d, %v", n, err)
	}
	_ = near.Close()
	if _, err := near.Read(buffer); !errors.Is(err, net.ErrClosed) {
		t.Fatalf("after Close: %v", err)
	}
}
