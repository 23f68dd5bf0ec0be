//go:build external

package frameworks

import (
	"bufio"
	"io"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

// A tap passes connections on to a server and notes its error replies, many of
// which a framework would swallow.
type tap struct {
	listener net.Listener
	relays   sync.WaitGroup

	mu     sync.Mutex
	errors map[string]bool
}

func startTap(t *testing.T, server string) *tap {
	listener, err := net.Listen("tcp", localcluster.Loopback(0))
	must(t, err)
	p := &tap{listener: listener, errors: map[string]bool{}}
	p.relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.relays.Go(func() { p.relay(client, server) })
		}
	})
	return p
}

func (p *tap) url() string { return "redis://" + p.listener.Addr().String() + "/0" }

// close waits for the clients to hang up, and returns the distinct errors.
func (p *tap) close() []string {
	_ = p.listener.Close()
	p.relays.Wait()
	return slices.Sorted(maps.Keys(p.errors))
}

func (p *tap) relay(client net.Conn, addr string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		p.note(err.Error())
		return
	}
	p.relays.Go(func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	})
	p.scan(bufio.NewReader(io.TeeReader(server, client)))
}

// scan ignores nesting, and so also finds an error inside the reply to EXEC.
func (p *tap) scan(replies *bufio.Reader) {
	for {
		line, err := replies.ReadString('\n')
		if err != nil {
			return
		}
		switch text := strings.TrimSpace(line[1:]); line[0] {
		case '-':
			p.note(text)
		case '$', '=':
			if length, err := strconv.Atoi(text); err == nil && length >= 0 {
				_, _ = replies.Discard(length + len("\r\n")) // the next read fails too
			}
		}
	}
}

func (p *tap) note(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.errors[text] = true
}

func TestTapFindsErrorsButNotTextThatLooksLikeOne(t *testing.T) {
	p := &tap{errors: map[string]bool{}}
	p.scan(bufio.NewReader(strings.NewReader("$-1\r\n-ERR plain\r\n$9\r\n\r\n-ERR no\r\n*2\r\n:-1\r\n-ERR nested\r\n")))
	if want := map[string]bool{"ERR plain": true, "ERR nested": true}; !maps.Equal(p.errors, want) {
		t.Errorf("got %v, want %v", p.errors, want)
	}
}
