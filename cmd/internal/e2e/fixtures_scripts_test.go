package e2e

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

var failureFixturesBy = flag.String("failure-fixtures-by", "", "have this release's binary write that set, from scripts that fail on it")

// failingScripts write, meet something that the first release lacks or forbids, and would then write again.
var failingScripts = []struct{ key, source string }{
	{"library", `cmsgpack.pack(1)`},
	{"command", `redis.call('xadd', 'stream', '*', 'field', 'value')`},
	{"sum", `local sum = 0 for i = 1, 10000000 do sum = sum + i end`},
	{"steps", `while true do for i = 1, 1000 do end redis.call('incr', KEYS[1]) end`},
	{"memory", `for i = 1, 200 do local garbage = string.rep('x', 1048576) redis.call('incr', KEYS[1]) end`},
	{"depth", `local function down(n) redis.call('incr', KEYS[1]) return n > 0 and 1 + down(n - 1) or 0 end down(2000)`},
}

// writeFailureFixtures leaves those scripts in the log, and makes checks of what they did on that binary.
func writeFailureFixtures(t *testing.T, folder string) {
	cluster, err := localcluster.Start(localcluster.Config{Binary: *failureFixturesBy, Dir: t.TempDir(), Nodes: 1})
	must(t, err)
	defer cluster.Close()
	must(t, cluster.WaitReady(patient(t)))
	node := cluster.Nodes[0]
	conn := dial(t, node.Addr)
	var checks strings.Builder
	for _, script := range failingScripts {
		source := "redis.call('incr', KEYS[1]) " + script.source + " redis.call('set', KEYS[1], 'finished')"
		if reply, _ := conn.Do("EVAL", source, "1", script.key); reply.Kind != respclient.Error {
			t.Fatalf("%s did not fail on %s: %s", script.key, filepath.Base(node.Binary), reply)
		}
		left, err := conn.Do("MGET", script.key)
		must(t, err)
		fmt.Fprintf(&checks, "MGET %s -> %s\n", script.key, left)
	}
	backup, _ := backUp(t, node.Addr)
	node.Kill()
	saveFixtures(t, folder, node.DataDir, backup, checks.String())
}
