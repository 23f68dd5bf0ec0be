package e2e

import (
	"strings"
	"testing"
)

func TestRunawayScriptLeavesTheClusterWhole(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	_, followers := roles(t, cluster)
	conn := dial(t, followers[0].Addr)
	expect(t, conn, "OK", "CONFIG", "SET", "maxmemory", "8mb") // A script's memory follows it.
	expect(t, conn, "1", "RPUSH", "q", "earlier")
	for _, runaway := range []string{"while true do end", "local s = 'x' while true do s = s .. s end"} {
		source := "redis.call('rpush', 'q', math.random(1e9)) pcall(function() " + runaway + " end) redis.call('del', 'q')"
		if reply, err := conn.Do("EVAL", source, "0"); err == nil || !strings.Contains(err.Error(), "passed its limit") {
			t.Fatalf("%s: got %s, %v", runaway, reply, err)
		}
	}
	digest, err := conn.Do("SCRIPT", "LOAD", "return redis.call('llen', 'q')")
	must(t, err)
	waitSameState(t, cluster.Nodes...)

	for _, node := range cluster.Nodes {
		node.Kill()
		must(t, node.Start())
	}
	must(t, cluster.WaitReady(patient(t)))
	for _, node := range cluster.Nodes {
		expect(t, dial(t, node.Addr), "1", "EVALSHA", strings.Trim(digest.String(), `"`), "0")
	}
	waitSameState(t, cluster.Nodes...)
}
