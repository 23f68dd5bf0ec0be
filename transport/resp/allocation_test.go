//go:build !race

package resp

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"testing"

	"raftlist/fsm/entry"
	"raftlist/transport/resp/session"
)

// cannedCluster answers every Submit alike, and allocates nothing.
type cannedCluster struct {
	Cluster
	session.Session
	result  session.Result
	results chan session.Result
}

func (c *cannedCluster) Open(uint64) session.Session    { return c }
func (c *cannedCluster) Submit(entry.Ops)               { c.results <- c.result }
func (c *cannedCluster) Results() <-chan session.Result { return c.results }
func (c *cannedCluster) Close()                         {}

func TestAPipelineAllocatesNothing(t *testing.T) {
	const depth = 16
	replies := []byte(strings.Repeat(":1\r\n", depth))
	server := NewServer(&cannedCluster{result: session.Result{Done: depth, Replies: replies}, results: make(chan session.Result, 1)}, slog.New(slog.DiscardHandler))
	listener := listen(t)
	go func() { _ = server.Serve(listener) }()
	defer server.Shutdown(context.Background())

	c := dial(t, listener.Addr().String())
	request := []byte(strings.Repeat(encode("RPUSH", "k", strings.Repeat("x", 100)), depth) + "PING\r\n")
	received := make([]byte, len(replies)+len("+PONG\r\n"))
	allocations := testing.AllocsPerRun(200, func() {
		if _, err := c.Write(request); err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadFull(c.TCPConn, received); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 0 {
		t.Errorf("a pipeline makes %v allocations", allocations)
	}
}
