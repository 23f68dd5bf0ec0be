package e2e

import (
	"fmt"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// expectLines reads MONITOR's lines, and compares them without their times.
func expectLines(t *testing.T, watcher *respclient.Conn, wants ...string) {
	t.Helper()
	for _, want := range wants {
		reply, err := watcher.Receive()
		if _, got, _ := strings.Cut(reply.String(), " "); err != nil || got != want {
			t.Fatalf("got %s, %v; want %s", reply, err, want)
		}
	}
}

func TestMonitorShowsTheWholeClustersWritesOnce(t *testing.T) {
	t.Parallel()
	_, followers := roles(t, startCluster(t, 3))
	watcher, near, far := dial(t, followers[0].Addr), dial(t, followers[0].Addr), dial(t, followers[1].Addr)
	// A node shows nothing of the log until it has applied a batch from its own start.
	expect(t, near, "OK", "SET", "k", "v")
	eventually(t, func() error {
		if info, err := respclient.Info(patient(t), followers[0].Addr, "keyspace"); info["db0"] == "" {
			return fmt.Errorf("the write is not applied: %v, %v", info, err)
		}
		return nil
	})
	id, err := far.Do("CLIENT", "ID")
	must(t, err)
	from := "[0 " + followers[1].Name + ":" + id.String() + "] "
	expect(t, watcher, "OK", "MONITOR")

	must(t, pipeline(far, "CONFIG SET maxmemory 100mb", "MULTI", "RPUSH q a", "EXEC", "BLPOP empty 0"))
	expectLines(t, watcher, from+`"MULTI"`, from+`"RPUSH" "q" "a"`, from+`"EXEC"`, from+`"BLPOP" "empty" "0"`)
	expect(t, near, "1", "EVAL", "return redis.call('rpush', 'empty', 'b')", "0")
	if reply, err := watcher.Receive(); err != nil || !strings.Contains(reply.String(), `[0 127.0.0.1:`) || !strings.Contains(reply.String(), `] "EVAL" `) {
		t.Fatalf("got %s, %v; want the EVAL, with its client's address", reply, err)
	}
	expectReplies(t, far, "OK", "OK", "QUEUED", "[1]", "[empty b]")
	expect(t, far, "1", "DEL", "q")
	expectLines(t, watcher, `[0 lua] "rpush" "empty" "b"`, from+`"DEL" "q"`)
}

func TestInfoCountsHitsMissesAndExpiredKeys(t *testing.T) {
	t.Parallel()
	leader, followers := roles(t, startCluster(t, 3))
	expectCounts := func(node *localcluster.Node, want string) {
		t.Helper()
		eventually(t, func() error {
			info, err := respclient.Info(patient(t), node.Addr, "stats")
			if got := info["keyspace_hits"] + " " + info["keyspace_misses"] + " " + info["expired_keys"]; got != want {
				return fmt.Errorf("hits, misses and expired keys are %s, want %s: %v", got, want, err)
			}
			return nil
		})
	}
	conn := dial(t, followers[0].Addr)
	must(t, pipeline(conn, "SET k v", "SET brief v PX 1", "GET k", "LPOP none"))
	expectReplies(t, conn, "OK", "OK", "v", "(nil)")
	expectCounts(followers[1], "1 0 1")
	expect(t, conn, "1", "EXISTS", "k", "brief", "none")
	expectCounts(leader, "2 2 1")
	expect(t, dial(t, leader.Addr), "OK", "CONFIG", "RESETSTAT")
	expect(t, conn, "v", "GET", "k")
	expectCounts(leader, "1 0 0")
}
