package resp

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"raftlist/transport/resp/sentinel"
	"raftlist/transport/resp/session"
	"raftlist/transport/resp/shard"
)

// fixedShard is node 1's view of a cluster that node 2 leads, and whose node 3 is dead.
type fixedShard struct{ server *Server }

func (fixedShard) Refresh(context.Context) {}

func (s fixedShard) Topology() shard.Topology {
	members := []shard.Member{
		{Node: 1, Host: "a", Port: 11, Applied: 5}, {Node: 2, Host: "::1", Port: 22, Applied: 6}, {Node: 3, Host: "c", Port: 33, Health: shard.Down},
	}
	return shard.Topology{Cluster: 255, Term: 7, Members: members, Self: members[0], Leader: 2, CutOff: s.server.CutOff()}
}

// clusterPort opens the fixture's second port, and returns a fixture that dials that.
func (f *fixture) clusterPort() *fixture {
	listener, served := listen(f.t), make(chan error, 1)
	go func() { served <- f.server.ServeCluster(listener, fixedShard{f.server}) }()
	f.t.Cleanup(func() {
		f.server.Shutdown(context.Background())
		if err := <-served; err != nil {
			f.t.Errorf("after Shutdown, ServeCluster returned %v", err)
		}
	})
	second := *f
	second.address = listener.Addr().String()
	return &second
}

func nodeID(node int) string { return fmt.Sprintf("%040x", node) }

func (c *client) checkHas(command string, parts ...string) {
	c.t.Helper()
	got := c.ask(command)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			c.t.Errorf("%s gave %q, which lacks %q", command, got, part)
		}
	}
}

func TestClusterPortTranscript(t *testing.T) {
	runTranscript(t, "testdata/cluster_port.txt", func(t *testing.T) *client { return start(t).clusterPort().dial() })
}

func TestClusterPortDescribesOneShard(t *testing.T) {
	c := start(t).clusterPort().dial()
	one, two, three := nodeID(1), nodeID(2), nodeID(3)
	self, master := one+" a:11@0 myself,slave "+two+" 0 0 7 connected", two+" ::1:22@0 master - 0 0 7 connected 0-16383"
	dead := three + " c:33@0 slave,fail " + two + " 0 0 7 disconnected"
	bulk := func(text string) string { return fmt.Sprintf("$%d %s", len(text), text) }

	c.check("CLUSTER MYID", bulk(one))
	c.check("CLUSTER MYSHARDID", bulk(nodeID(255)))
	c.check("CLUSTER SLOTS", "*1 *4 :0 :16383 *4 $3 ::1 :22 $40 "+two+" *0 *4 $1 a :11 $40 "+one+" *0")
	c.check("CLUSTER NODES", bulk(self+"\n"+master+"\n"+dead+"\n"))
	c.check("CLUSTER REPLICAS "+two, "*2 "+bulk(self)+" "+bulk(dead))
	c.check("CLUSTER SLAVES "+one, "-ERR The specified node is not a master")
	c.check("CLUSTER COUNT-FAILURE-REPORTS "+three, ":0")
	c.check("CLUSTER FORGET "+three, "-ERR CLUSTER FORGET is not supported...")
	c.checkHas("CLUSTER HELP", "+KEYSLOT key")
	c.checkHas("CLUSTER INFO", "cluster_state:ok\r\ncluster_slots_assigned:16384\r\n", "cluster_known_nodes:3\r\ncluster_size:1\r\n")

	c.ask("HELLO 3")
	node := func(id, host string, port int, role string, offset int, health string) string {
		return fmt.Sprintf(" %%7 $2 id $40 %s $4 port :%d $2 ip %s $8 endpoint %[3]s $4 role %s $18 replication-offset :%d $6 health %s",
			id, port, bulk(host), bulk(role), offset, bulk(health))
	}
	c.check("CLUSTER SHARDS", "*1 %2 $5 slots *2 :0 :16383 $5 nodes *3"+
		node(one, "a", 11, "replica", 5, "online")+node(two, "::1", 22, "master", 6, "online")+node(three, "c", 33, "replica", 0, "fail"))
}

func TestClusterPortLeavesThePlainPortStandalone(t *testing.T) {
	f := start(t)
	clustered, plain := f.clusterPort().dial(), f.dial()
	clustered.checkHas("INFO", "redis_mode:cluster\r\n", "cluster_enabled:1\r\n")
	clustered.checkHas("HELLO", "$4 mode $7 cluster")
	plain.checkHas("INFO", "redis_mode:standalone\r\n", "cluster_enabled:0\r\n")
	plain.checkHas("HELLO", "$4 mode $10 standalone")
	plain.check("ASKING", "-ERR This instance has cluster support disabled")
	clustered.check("MSET a 1 b 2", "+OK")
	plain.check("GET b", "$1 2")
}

func TestClusterPortKeepsATransactionInDatabaseZero(t *testing.T) {
	f := start(t)
	c := f.clusterPort().dial()
	c.send("MULTI", "SELECT 1", "SET k v", "EXEC")
	c.expect("+OK", "-ERR SELECT is not allowed in cluster mode", "+QUEUED", "-EXECABORT...")
	plain := f.dial()
	plain.send("DBSIZE", "SELECT 1", "DBSIZE")
	plain.expect(":0", "+OK", ":0")
}

func TestClusterPortNeverReadsStale(t *testing.T) {
	f := start(t)
	c := f.clusterPort().dial()
	c.check("READONLY", "+OK")
	f.plan(fate{ending: session.NotRun})
	c.check("GET k", "-CLUSTERDOWN...")
}

func TestTLSAndThePasswordGuardTheClusterPort(t *testing.T) {
	c := start(t, withPassword).clusterPort().dial()
	c.send("CLUSTER NODES", "SELECT 1", "AUTH sesame", "CLUSTER MYID")
	c.expect("-NOAUTH...", "-NOAUTH...", "+OK", "$40 "+nodeID(1))
}

func TestClusterPortSharesTheLimitOnClients(t *testing.T) {
	f := start(t, func(s *Server) { s.clients.max = 1 })
	f.dial().check("PING", "+PONG")
	f.clusterPort().dial().expect("-ERR max number of clients reached")
}

func TestClusterPortSendsClientsAwayWhenCutOff(t *testing.T) {
	f := start(t)
	second := f.clusterPort()
	idle, waiting, plain := second.dial(), second.dial(), f.dial()
	idle.check("PING", "+PONG")
	waiting.send("BLPOP q 0")
	plain.awaitBlocked(1)
	f.server.Announce(sentinel.Directory{CutOff: true})
	idle.expectClosed()
	waiting.expectClosed()

	c := second.dial()
	c.checkHas("CLUSTER INFO", "cluster_state:fail\r\ncluster_slots_assigned:0\r\n")
	f.server.Announce(sentinel.Directory{CutOff: true})
	c.check("CLUSTER SLOTS", "-CLUSTERDOWN...")
	c.check("CLUSTER SHARDS", "-CLUSTERDOWN...")
	if nodes := c.ask("CLUSTER NODES"); strings.Contains(nodes, "16383") {
		t.Errorf("slots are offered in %q", nodes)
	}
	// A command that may have run must not be sent again.
	f.plan(fate{ending: session.Uncertain}, fate{ending: session.NotRun}, fate{ending: session.NotRun})
	c.check("RPUSH b x", "-UNCERTAIN...")
	c.send("RPUSH b x", "DBSIZE", "MULTI", "DBSIZE", "EVAL return 1 123456789", "EXEC")
	c.expect("-MOVED 3300 ::1:22", "-CLUSTERDOWN...", "+OK", "+QUEUED", "+QUEUED", "-MOVED 12739 ::1:22")
	c.expectClosed()
	plain.check("RPUSH b x", "-CLUSTERDOWN...")
	plain.check("EXISTS b", ":0")
}
