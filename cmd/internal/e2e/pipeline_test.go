package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

func TestPipelinesAndTransactionsAcrossNodes(t *testing.T) {
	cluster := startCluster(t, 3)
	for name, test := range map[string]func(*testing.T, *localcluster.Cluster){
		"a deep pipeline with mistakes":        deepPipeline,
		"a pipeline is one log entry":          pipelineIsOneEntry,
		"a capped list is never seen too long": cappedList,
		"WATCH sees writes through any node":   watchedCounter,
		"a SCAN cursor works on any node":      scanAcrossNodes,
		"keys expire on an idle cluster":       idleExpiry,
		"READONLY sees its node's writes":      readOnlyConnection,
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, dial(t, cluster.Nodes[0].Addr), "OK", "FLUSHALL")
			test(t, cluster)
		})
	}
	waitSameState(t, cluster.Nodes...)
}

func deepPipeline(t *testing.T, cluster *localcluster.Cluster) {
	_, followers := roles(t, cluster)
	conn := dial(t, followers[0].Addr)
	expect(t, conn, "OK", "SET", "text", "x")
	mistakes := []string{"NOSUCH a", "LPUSH text a", "LPOP"}
	var lines []string
	for i := range 100_000 {
		if lines = append(lines, "RPUSH q x"); i%10 == 9 {
			lines[i] = mistakes[i/10%3]
		}
	}
	must(t, pipeline(conn, lines...))
	length := int64(0)
	for i := range lines {
		reply, err := conn.Receive()
		if _, refused := err.(respclient.ServerError); refused && i%10 == 9 {
			continue
		}
		if length++; err != nil || reply.Int != length {
			t.Fatalf("reply %d to %s: %s, %v", i, lines[i], reply, err)
		}
	}
}

func pipelineIsOneEntry(t *testing.T, cluster *localcluster.Cluster) {
	leader, followers := roles(t, cluster)
	conn := dial(t, followers[0].Addr)
	before, err := leader.Status(patient(t))
	must(t, err)
	must(t, pipeline(conn, "RPUSH q a", "PING", "SELECT 1", "MULTI", "RPUSH q b c", "EXEC", "SELECT 0", "LLEN q"))
	expectReplies(t, conn, "1", "PONG", "OK", "OK", "QUEUED", "[2]", "OK", "1")
	after, err := leader.Status(patient(t))
	must(t, err)
	if entries := after.AppliedIndex - before.AppliedIndex; entries != 1 {
		t.Fatalf("the pipeline took %d entries", entries)
	}
}

// onEveryNode runs work side by side, each with a connection to another node.
func onEveryNode(t *testing.T, group *errgroup.Group, nodes []*localcluster.Node, work func(*respclient.Conn) error) {
	for _, node := range nodes {
		conn := dial(t, node.Addr)
		group.Go(func() error { return work(conn) })
	}
}

// lastReply sends lines as a pipeline and returns the reply to the last.
func lastReply(conn *respclient.Conn, lines ...string) (reply respclient.Reply, err error) {
	err = pipeline(conn, lines...)
	for i := 0; i < len(lines) && err == nil; i++ {
		reply, err = conn.Receive()
	}
	return reply, err
}

func cappedList(t *testing.T, cluster *localcluster.Cluster) {
	var group errgroup.Group
	onEveryNode(t, &group, cluster.Nodes, func(conn *respclient.Conn) (err error) {
		for i := 0; i < 100 && err == nil; i++ {
			_, err = lastReply(conn, "MULTI", "LPUSH q a b c", "LTRIM q 0 99", "EXEC")
		}
		return err
	})
	onEveryNode(t, &group, cluster.Nodes, func(conn *respclient.Conn) error {
		for range 100 {
			if reply, err := conn.Do("LLEN", "q"); err != nil || reply.Int > 100 {
				return fmt.Errorf("length %s, %v", reply, err)
			}
		}
		return nil
	})
	must(t, group.Wait())
	expect(t, dial(t, cluster.Nodes[0].Addr), "100", "LLEN", "q")
}

func watchedCounter(t *testing.T, cluster *localcluster.Cluster) {
	var group errgroup.Group
	onEveryNode(t, &group, cluster.Nodes, func(conn *respclient.Conn) error {
		for done := 0; done < 20; {
			reply, err := lastReply(conn, "WATCH n", "GET n")
			if n, _ := strconv.Atoi(string(reply.Text)); err == nil {
				reply, err = lastReply(conn, "MULTI", fmt.Sprint("SET n ", n+1), "EXEC")
			}
			if err != nil {
				return err
			}
			done += len(reply.Items)
		}
		return nil
	})
	must(t, group.Wait())
	expect(t, dial(t, cluster.Nodes[0].Addr), "60", "GET", "n")
}

func scanAcrossNodes(t *testing.T, cluster *localcluster.Cluster) {
	keys := numbered("key", 200)
	conns := []*respclient.Conn{dial(t, cluster.Nodes[0].Addr), dial(t, cluster.Nodes[1].Addr), dial(t, cluster.Nodes[2].Addr)}
	_, err := lastReply(conns[0], "MSET "+strings.Join(keys, " v ")+" v")
	must(t, err)
	var found []string
	for i, cursor := 0, "0"; i == 0 || cursor != "0"; i++ {
		reply, err := lastReply(conns[i%3], fmt.Sprintf("SET other%d v", i), "SCAN "+cursor+" MATCH key*")
		must(t, err)
		cursor, found = string(reply.Items[0].Text), append(found, reply.Items[1].Strings()...)
	}
	expectSameElements(t, found, keys)
}

func idleExpiry(t *testing.T, cluster *localcluster.Cluster) {
	_, followers := roles(t, cluster)
	expect(t, dial(t, followers[0].Addr), "OK", "SET", "k", "v", "PX", "100")
	waitSameState(t, cluster.Nodes...)
	// INFO reads local state and writes no entry, so only the leader's timer can remove the key.
	eventually(t, func() error {
		fields, err := respclient.Info(patient(t), followers[1].Addr, "keyspace")
		if err == nil && fields["db0"] != "" {
			return fmt.Errorf("db0 has %s", fields["db0"])
		}
		return err
	})
}

func readOnlyConnection(t *testing.T, cluster *localcluster.Cluster) {
	_, followers := roles(t, cluster)
	conn := dial(t, followers[0].Addr)
	expect(t, conn, "OK", "READONLY")
	for i := 1; i <= 20; i++ {
		expect(t, conn, strconv.Itoa(i), "RPUSH", "q", "x")
		expect(t, conn, strconv.Itoa(i), "LLEN", "q")
		later := dial(t, followers[0].Addr)
		expect(t, later, "OK", "READONLY")
		expect(t, later, strconv.Itoa(i), "LLEN", "q")
	}
}
