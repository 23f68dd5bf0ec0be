package e2e

import (
	"fmt"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

func TestAProducerRunsIntoALimit(t *testing.T) {
	t.Run("maxmemory", func(t *testing.T) { runIntoLimit(t, "maxmemory", "200kb") })
	t.Run("maxdisk", func(t *testing.T) { runIntoLimit(t, "maxdisk", "4mb") })
}

func runIntoLimit(t *testing.T, limit, size string) {
	cluster := startCluster(t, 3)
	producer, other := dial(t, cluster.Nodes[0].Addr), dial(t, cluster.Nodes[1].Addr)
	expect(t, other, "OK", "CONFIG", "SET", limit, size)
	expect(t, other, "1", "RPUSH", "spare", "x")
	element := strings.Repeat("e", 1000)
	stored := pushUntilFull(t, producer, element, 100)
	stored += pushUntilFull(t, producer, element, 1)

	must(t, pipeline(producer, "MULTI", "RPUSH jobs "+element+" "+element, "DEL spare", "EXEC"))
	expectReplies(t, producer, "OK", "QUEUED", "QUEUED")
	if reply, err := producer.Receive(); !strings.Contains(fmt.Sprint(err), "OOM") || !strings.Contains(fmt.Sprint(err), limit) {
		t.Fatalf("a transaction that cannot fit got %.100s, %v", reply, err)
	}
	expect(t, other, fmt.Sprint(stored), "LLEN", "jobs")
	expect(t, other, element, "LMOVE", "jobs", "working", "LEFT", "RIGHT")
	expect(t, other, element, "BLMOVE", "jobs", "working", "LEFT", "RIGHT", "0")
	expect(t, other, "2", "DEL", "working", "spare")
	drainJobs(t, other, stored-2)
	expect(t, producer, "1", "RPUSH", "jobs", element)
	waitSameState(t, cluster.Nodes...)
}

// pushUntilFull pushes so many elements at a time until it gets OOM, and returns how many were accepted.
func pushUntilFull(t *testing.T, conn *respclient.Conn, element string, each int) (stored int) {
	command := []string{"RPUSH", "jobs"}
	for range each {
		command = append(command, element)
	}
	for ; ; stored += each {
		if _, err := conn.Do(command...); err != nil {
			if !strings.HasPrefix(err.Error(), "OOM ") {
				t.Fatal(err)
			}
			return stored
		}
	}
}

func drainJobs(t *testing.T, conn *respclient.Conn, count int) {
	for count > 0 {
		reply, err := conn.Do("LPOP", "jobs", "1000")
		must(t, err)
		if len(reply.Items) != min(count, 1000) {
			t.Fatalf("popped %d of %d elements", len(reply.Items), count)
		}
		count -= len(reply.Items)
	}
	expect(t, conn, "0", "EXISTS", "jobs")
}

func TestACrowdOfBlockedClients(t *testing.T) {
	exerciseCrowd(t, startCluster(t, 3), 150, func(_ string, step func()) { step() })
}

// crowd is clients that block together. Client i uses node i modulo the number of nodes.
type crowd struct {
	t     *testing.T
	nodes []*localcluster.Node
	conns []*respclient.Conn
}

func (c *crowd) send(key func(int) string, timeout string) {
	for i, conn := range c.conns {
		must(c.t, conn.Send("BLPOP", key(i), timeout))
	}
}

func (c *crowd) block(key func(int) string) {
	c.send(key, "0")
	for i, node := range c.nodes {
		waitBlocked(c.t, node.Addr, (len(c.conns)+len(c.nodes)-1-i)/len(c.nodes))
	}
}

// expectServed checks that the clients got the elements, one each.
func (c *crowd) expectServed(elements []string) {
	var got []string
	for _, conn := range c.conns {
		reply, err := conn.Receive()
		must(c.t, err)
		got = append(got, reply.Strings()[1])
	}
	expectSameElements(c.t, got, elements)
}

func (c *crowd) pushEach(producer *respclient.Conn, key func(int) string, elements []string) {
	lines := make([]string, len(elements))
	for i, element := range elements {
		lines[i] = "RPUSH " + key(i) + " " + element
	}
	must(c.t, pipeline(producer, lines...))
	for range elements {
		_, err := producer.Receive()
		must(c.t, err)
	}
	c.expectServed(elements)
}

// exerciseCrowd ends the waits of many clients in every way. It kills the leader.
func exerciseCrowd(t *testing.T, cluster *localcluster.Cluster, size int, run func(name string, step func())) {
	leader, followers := roles(t, cluster)
	c := &crowd{t: t, nodes: append(followers, leader)}
	for i := range size {
		c.conns = append(c.conns, dial(t, c.nodes[i%3].Addr))
	}
	producer, elements := dial(t, followers[0].Addr), numbered("e", size)
	oneKey, ownKey := func(int) string { return "q" }, func(i int) string { return fmt.Sprint("q", i) }

	run("block on one key", func() { c.block(oneKey) })
	run("serve with one push", func() {
		expect(t, producer, fmt.Sprint(size), append([]string{"RPUSH", "q"}, elements...)...)
		c.expectServed(elements)
	})
	for name, key := range map[string]func(int) string{"one key": oneKey, "a key each": ownKey} {
		c.block(key)
		run("serve with many pushes, "+name, func() { c.pushEach(producer, key, elements) })
		run("time out, "+name, func() {
			c.send(key, "0.3")
			for _, conn := range c.conns {
				if reply, err := conn.Receive(); err != nil || len(reply.Items) > 0 {
					t.Fatalf("a timeout gave %s, %v", reply, err)
				}
			}
		})
	}

	mixed := func(i int) string { return []string{oneKey(i), ownKey(i)}[i%2] }
	c.block(mixed)
	run("kill the leader and serve", func() {
		leader.Kill()
		var survivors []*respclient.Conn
		var keys []string
		for i, conn := range c.conns {
			if i%3 < 2 {
				survivors, keys = append(survivors, conn), append(keys, mixed(i))
			}
		}
		c.nodes, c.conns = followers, survivors
		c.pushEach(producer, func(i int) string { return keys[i] }, elements[:len(keys)])
	})
	c.block(mixed)
	run("disconnect", func() {
		for _, conn := range c.conns {
			must(t, conn.Close())
		}
		for _, node := range followers {
			waitBlocked(t, node.Addr, 0)
		}
	})
	expect(t, producer, "1", "RPUSH", "q", "kept")
	expect(t, producer, "[q kept]", "BLPOP", "q", "0")
	waitSameState(t, followers...)
}
