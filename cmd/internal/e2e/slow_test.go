package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/respclient"
)

func TestASlowDiskOnlyMakesClientsWait(t *testing.T) {
	t.Parallel()
	c := startTrio(t, faults.Options{Disks: true})
	var conns []*respclient.Conn
	for _, node := range c.Nodes {
		must(t, c.HangDisk(node))
		conns = append(conns, dial(t, node.Addr))
	}
	for i, conn := range conns {
		must(t, conn.Send("RPUSH", fmt.Sprint("q", i), "a"))
		must(t, conn.Send("BLPOP", "empty", "0.1"))
	}
	time.Sleep(holdTime + time.Second)
	for _, node := range c.Nodes {
		must(t, c.RepairDisk(node))
	}
	for _, conn := range conns {
		expectReplies(t, conn, "1", "(nil)")
	}
}

// Replies of a few MiB are the smallest that are kept in pieces.
func TestVeryLargeRepliesArriveWholeAndInOrder(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	elements := numbered(strings.Repeat("x", 10_000), 400)
	count, whole := fmt.Sprint(len(elements)), fmt.Sprint(elements)
	for _, addr := range []string{leader.Addr, followers[0].Addr} {
		conn, waiter := dial(t, addr), dial(t, addr)
		push := slices.Concat([]string{"RPUSH", "q"}, elements)
		receive := func(conn *respclient.Conn, want string) {
			t.Helper()
			if reply, err := conn.Receive(); err != nil || reply.String() != want {
				t.Fatalf("got %.50s (%d bytes), %v; want %.50s (%d bytes)", reply, len(reply.String()), err, want, len(want))
			}
		}
		pipeline := func(text string, wants ...string) {
			t.Helper()
			_, err := conn.Write([]byte(strings.ReplaceAll(text, ";", "\r\n") + "\r\n"))
			must(t, err)
			for _, want := range wants {
				receive(conn, want)
			}
		}
		expect(t, conn, count, push...)
		pipeline("LLEN q;LRANGE q 0 -1;PING;LLEN q", count, whole, "PONG", count)
		pipeline("SET k v;LRANGE q 0 -1;GET k", "OK", whole, "v")
		pipeline("READONLY;LLEN q;LRANGE q 0 -1;READWRITE", "OK", count, whole, "OK")
		pipeline("LLEN q;BLMPOP 0 1 q LEFT COUNT 1000;LLEN q", count, "[q "+whole+"]", "0")
		must(t, waiter.Send("BLMPOP", "0", "1", "q", "LEFT", "COUNT", "1000"))
		waitBlocked(t, addr, 1)
		expect(t, conn, count, push...)
		receive(waiter, "[q "+whole+"]")
	}
}
