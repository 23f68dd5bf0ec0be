package peer

import (
	"context"
	"net"
	"testing"
	"time"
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
