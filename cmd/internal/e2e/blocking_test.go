package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// pipeline writes commands, whose arguments are separated by spaces, in one piece.
func pipeline(conn *respclient.Conn, lines ...string) error {
	var buffer []byte
	for _, line := range lines {
		buffer = respclient.AppendCommand(buffer, strings.Fields(line)...)
	}
	_, err := conn.Write(buffer)
	return err
}

func expectReplies(t *testing.T, conn *respclient.Conn, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if reply, err := conn.Receive(); err != nil || reply.String() != want {
			t.Fatalf("got %s, %v; want %s", reply, err, want)
		}
	}
}

// block returns a connection that is the node's nth in line.
func block(t *testing.T, node *localcluster.Node, nth int, lines ...string) *respclient.Conn {
	t.Helper()
	conn := dial(t, node.Addr)
	must(t, pipeline(conn, lines...))
	waitBlocked(t, node.Addr, nth)
	return conn
}

func numbered(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, prefix+strconv.Itoa(i))
	}
	return names
}

func listed(t *testing.T, node *localcluster.Node, key string) []string {
	t.Helper()
	reply, err := dial(t, node.Addr).Do("LRANGE", key, "0", "-1")
	must(t, err)
	return reply.Strings()
}

func TestBlockingAcrossNodes(t *testing.T) {
	cluster := startCluster(t, 3)
	for name, test := range map[string]func(*testing.T, *localcluster.Cluster){
		"commands behind a blocked pop wait for it":     pipelineBehindABlockedPop,
		"a closed connection takes nothing":             closedWaiter,
		"tiny timeouts lose nothing":                    tinyTimeouts,
		"a timeout never restarts":                      timeoutAmongCompetitors,
		"waiters are served in order":                   waitersInOrder,
		"a looping consumer does not jump the line":     loopingConsumer,
		"moves chain across nodes":                      chainOfMoves,
		"one push serves a long line from all nodes":    longLine,
		"a push in a transaction serves the first key":  priorities,
		"a transaction that leaves nothing serves none": pushAndDelete,
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, dial(t, cluster.Nodes[0].Addr), "OK", "FLUSHALL")
			for _, node := range cluster.Nodes {
				waitBlocked(t, node.Addr, 0)
			}
			test(t, cluster)
		})
	}
	waitSameState(t, cluster.Nodes...)
}

func pipelineBehindABlockedPop(t *testing.T, cluster *localcluster.Cluster) {
	leader, followers := roles(t, cluster)
	waiter, other := block(t, followers[0], 1, "PING", "BLPOP q 0", "RPUSH other x"), dial(t, leader.Addr)
	expectReplies(t, waiter, "PONG")
	expect(t, other, "0", "LLEN", "other")
	expect(t, other, "1", "RPUSH", "q", "a")
	expectReplies(t, waiter, "[q a]", "1")
}

func closedWaiter(t *testing.T, cluster *localcluster.Cluster) {
	producer := dial(t, cluster.Nodes[0].Addr)
	for _, node := range cluster.Nodes {
		for _, lines := range [][]string{{"BLPOP q 0"}, {"BLPOP q 0", "LPOP q", "PING"}} {
			must(t, block(t, node, 1, lines...).Close())
			expect(t, producer, "1", "RPUSH", "q", "a")
			waitBlocked(t, node.Addr, 0)
			// The push may overtake the close. The element is then put back.
			expect(t, dial(t, node.Addr), "[q a]", "BLPOP", "q", "0")
		}
	}
}

func tinyTimeouts(t *testing.T, cluster *localcluster.Cluster) {
	pushed, received := numbered("e", 300), make([][]string, len(cluster.Nodes))
	var group errgroup.Group
	for i, node := range cluster.Nodes {
		conn := dial(t, node.Addr)
		group.Go(func() error {
			for range 150 {
				reply, err := conn.Do("BLPOP", "q", "0.001")
				if err != nil {
					return err
				}
				if reply.Kind != respclient.Null {
					received[i] = append(received[i], reply.Strings()[1])
				}
			}
			return nil
		})
	}
	producer := dial(t, cluster.Nodes[1].Addr)
	for _, element := range pushed {
		_, err := producer.Do("RPUSH", "q", element)
		must(t, err)
	}
	must(t, group.Wait())
	expectSameElements(t, append(slices.Concat(received...), listed(t, cluster.Nodes[0], "q")...), pushed)
	expect(t, producer, "(nil)", "BLPOP", "empty", "0.0000001")
}

func expectSameElements(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Fatalf("got %d elements %.300v, want %d", len(got), fmt.Sprint(got), len(want))
	}
}

func timeoutAmongCompetitors(t *testing.T, cluster *localcluster.Cluster) {
	leader, followers := roles(t, cluster)
	began := time.Now()
	waiter, thief := block(t, followers[0], 1, "BLPOP q 0.5"), dial(t, leader.Addr)
	ended := make(chan string, 1)
	go func() {
		reply, err := waiter.Receive()
		ended <- fmt.Sprint(reply, err)
	}()
	// The stealing goes on until the wait ends, so a deadline that restarted would never come.
	for len(ended) == 0 {
		must(t, pipeline(thief, "MULTI", "RPUSH q a", "LPOP q", "EXEC"))
		expectReplies(t, thief, "OK", "QUEUED", "QUEUED", "[1 a]")
	}
	if got := <-ended; got != "(nil) <nil>" || time.Since(began) < 500*time.Millisecond {
		t.Fatalf("got %s after %v", got, time.Since(began))
	}
}

func waitersInOrder(t *testing.T, cluster *localcluster.Cluster) {
	for _, via := range cluster.Nodes {
		var waiters []*respclient.Conn
		for _, node := range cluster.Nodes {
			waiters = append(waiters, block(t, node, 1, "BLPOP q 0"))
		}
		must(t, pipeline(dial(t, via.Addr), "RPUSH q e0", "RPUSH q e1", "RPUSH q e2"))
		for i, waiter := range waiters {
			expectReplies(t, waiter, fmt.Sprintf("[q e%d]", i))
		}
	}
}

func loopingConsumer(t *testing.T, cluster *localcluster.Cluster) {
	leader, followers := roles(t, cluster)
	first, second := block(t, followers[0], 1, "BLPOP q 0"), block(t, followers[1], 1, "BLPOP q 0")
	looping := block(t, leader, 1, "BLPOP q 0", "BLPOP q 0")
	producer := dial(t, leader.Addr)
	for _, element := range numbered("e", 4) {
		_, err := producer.Do("RPUSH", "q", element)
		must(t, err)
	}
	expectReplies(t, first, "[q e0]")
	expectReplies(t, second, "[q e1]")
	expectReplies(t, looping, "[q e2]", "[q e3]")
}

func chainOfMoves(t *testing.T, cluster *localcluster.Cluster) {
	var movers []*respclient.Conn
	for i, node := range cluster.Nodes {
		movers = append(movers, block(t, node, 1, fmt.Sprintf("BLMOVE k%d k%d LEFT RIGHT 0", i, (i+1)%3)))
	}
	producer := dial(t, cluster.Nodes[1].Addr)
	expect(t, producer, "1", "RPUSH", "k0", "a")
	for _, mover := range movers {
		expectReplies(t, mover, "a")
	}
	expect(t, producer, "[a]", "LRANGE", "k0", "0", "-1")
}

func longLine(t *testing.T, cluster *localcluster.Cluster) {
	elements := numbered("e", 60)
	var waiters []*respclient.Conn
	for i := range elements {
		waiters = append(waiters, block(t, cluster.Nodes[i%3], i/3+1, "BLPOP q 0"))
	}
	expect(t, dial(t, cluster.Nodes[0].Addr), "60", append([]string{"RPUSH", "q"}, elements...)...)
	for i, waiter := range waiters {
		expectReplies(t, waiter, "[q "+elements[i]+"]")
	}
}

func priorities(t *testing.T, cluster *localcluster.Cluster) {
	leader, followers := roles(t, cluster)
	waiter := block(t, followers[0], 1, "BLPOP high low 0")
	must(t, pipeline(dial(t, leader.Addr), "MULTI", "RPUSH low l", "RPUSH high h", "EXEC"))
	expectReplies(t, waiter, "[high h]")
}

func pushAndDelete(t *testing.T, cluster *localcluster.Cluster) {
	waiter, producer := block(t, cluster.Nodes[0], 1, "BLPOP q 0"), dial(t, cluster.Nodes[1].Addr)
	must(t, pipeline(producer, "MULTI", "RPUSH q gone", "DEL q", "EXEC", "RPUSH staged kept", "RENAME staged q"))
	expectReplies(t, waiter, "[q kept]")
}
