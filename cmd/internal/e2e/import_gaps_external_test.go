//go:build external

package e2e

import (
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

func waitInfo(t *testing.T, addr, field, want string) {
	t.Helper()
	eventually(t, func() error {
		fields, err := respclient.Info(patient(t), addr, "default")
		if err == nil && fields[field] != want {
			return fmt.Errorf("%s is %q, want %s", field, fields[field], want)
		}
		return err
	})
}

func TestImportFailsForEachGapUnlessThatIsAllowed(t *testing.T) {
	node := startCluster(t, 1).Nodes[0]
	target := dial(t, node.Addr)
	for gap, c := range map[string]struct {
		settings []string
		commands [][]string
		path     string
		cause    string
	}{
		"other-types":     {commands: [][]string{{"ARSET", "a", "0", "v"}}, cause: "the type array"},
		"oversized":       {commands: [][]string{{"RPUSH", "big", "a", strings.Repeat("x", 16<<20+1)}}, cause: "over 16 MiB"},
		"existing":        {commands: [][]string{{"SET", "taken", "theirs"}}, cause: "--replace"},
		"field-expiries":  {commands: [][]string{{"HSET", "h", "f", "v"}, {"HEXPIRE", "h", "1000", "FIELDS", "1", "f"}}, cause: "fields that expire"},
		"other-databases": {commands: [][]string{{"SELECT", "1"}, {"SET", "k", "v"}}, path: "/0", cause: "leave /0 out"},
		"stale-replica":   {commands: [][]string{{"REPLICAOF", "127.0.0.1", strconv.Itoa(freePorts(t, 1))}}, cause: "not in sync"},
		"functions": {commands: [][]string{{"FUNCTION", "LOAD", "#!lua name=l\nredis.register_function('f', function() end)"}},
			cause: "function libraries"},
		"one-shard": {settings: []string{"--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(freePorts(t, 1))}, cause: "Redis Cluster"},
	} {
		t.Run(gap, func(t *testing.T) {
			from := startSourceRedis(t, c.settings...)
			source := dial(t, from)
			if gap == "one-shard" {
				expectLine(t, source, "OK", "CLUSTER ADDSLOTSRANGE 0 16383")
			}
			eventually(t, func() error { _, err := source.Do("RPUSH", "jobs", "a", "b"); return err })
			for _, command := range c.commands {
				replyTo(t, source, command...)
			}
			expectLine(t, target, "OK", "FLUSHALL")
			expectLine(t, target, "OK", "SET taken ours")
			runImport(t, from+c.path, node.Addr).expectExit(1, c.cause, "--allow "+gap)
			runImport(t, from+c.path, node.Addr, "--allow", gap).expectExit(0)
			expectList(t, node, "jobs", []string{"a", "b"})
			expectLine(t, target, "ours", "GET taken")
		})
	}
	runImport(t, node.Addr, node.Addr, "--allow", "streams").expectExit(2, "other-types")
}

func TestImportRefusesWhatCannotListAllKeys(t *testing.T) {
	node := startCluster(t, 1).Nodes[0]
	t.Run("raftlist", func(t *testing.T) { runImport(t, node.Addr, node.Addr).expectExit(1, "raftlist backup") })
	t.Run("a Sentinel", func(t *testing.T) {
		port := freePorts(t, 1)
		settings := writeFile(t, fmt.Sprintf("bind 127.0.0.1\nport %d\n", port))
		start(t, exec.Command("redis-server", settings, "--sentinel")).waitFor("Sentinel ID")
		runImport(t, localcluster.Loopback(port), node.Addr).expectExit(1, "is a Sentinel")
	})
	t.Run("a Redis that is loading", func(t *testing.T) {
		from := startSourceRedis(t, "--enable-debug-command", "yes", "--key-load-delay", "10000", "--loading-process-events-interval-bytes", "1024")
		source := dial(t, from)
		expectLine(t, source, "OK", "DEBUG POPULATE 10000")
		must(t, source.Send("DEBUG", "RELOAD"))
		waitInfo(t, from, "loading", "1")
		runImport(t, from, node.Addr).expectExit(1, "still loading")
	})
}

func TestImportFromAReplicaWaitsToHearFromItsMaster(t *testing.T) {
	node := startCluster(t, 1).Nodes[0]
	master := startSourceRedis(t, "--repl-diskless-sync-delay", "0", "--repl-ping-replica-period", "1")
	replyTo(t, dial(t, master), "RPUSH", "jobs", "a")
	host, port, _ := net.SplitHostPort(master)
	replica := startSourceRedis(t, "--replicaof", host, port)
	waitInfo(t, replica, "master_link_status", "up")
	runImport(t, replica, node.Addr).expectExit(0)
	expectList(t, node, "jobs", []string{"a"})

	must(t, syscall.Kill(infoNumber(t, master, "process_id"), syscall.SIGSTOP))
	expectLine(t, dial(t, replica), "OK", "CONFIG SET repl-timeout 2")
	runImport(t, replica, node.Addr).expectExit(1, "--allow stale-replica")
}

func TestImportTellsWritesFromExpiry(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile []string
		code      int
	}{
		"a job moves":                  {[]string{"LMOVE waiting active LEFT RIGHT"}, 1},
		"a list is drained, and saved": {[]string{"LPOP waiting 2", "SAVE"}, 1},
		"a save":                       {[]string{"SAVE"}, 0},
		"keys expire":                  {[]string{"DEBUG SLEEP 2", "GET brief"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			node, from := startCluster(t, 1).Nodes[0], startSourceRedis(t, "--enable-debug-command", "yes")
			source := dial(t, from)
			replyTo(t, source, append([]string{"RPUSH", "long"}, longElements()...)...)
			replyTo(t, source, append([]string{"RPUSH", "long and brief"}, longElements()...)...)
			for _, line := range []string{"RPUSH waiting a b", "RPUSH active c", "SET brief v PX 2000"} {
				replyTo(t, source, strings.Fields(line)...)
			}
			replyTo(t, source, "PEXPIRE", "long and brief", "2000")
			run := runImport(t, from, interruptAfter(t, node.Addr, 500_000, func() bool {
				for _, line := range c.meanwhile {
					if _, err := source.Do(strings.Fields(line)...); err != nil {
						t.Errorf("%s: %v", line, err)
					}
				}
				return true
			}))
			if run.expectExit(c.code); c.code != 0 {
				run.expectExit(c.code, "was written to", "--allow writes")
			}
		})
	}
}

func TestImportComparesTheKeysThatAreThereAlready(t *testing.T) {
	from, node := startSourceRedis(t), startCluster(t, 1).Nodes[0]
	source, target := dial(t, from), dial(t, node.Addr)
	var changes []string
	for _, size := range []int{2, 4000} {
		key := func(name string) string { return fmt.Sprint(name, size) }
		for _, write := range []string{"RPUSH", "HSET", "SADD", "ZADD"} {
			replyTo(t, source, append([]string{write, key(write)}, numbered("0.", size)...)...)
		}
		replyTo(t, source, "SET", key("SET"), strings.Repeat("v", 512*size))
		changes = append(changes, "LSET "+key("RPUSH")+" -1 other", "HSET "+key("HSET")+" 0.0 other", "SREM "+key("SADD")+" 0.0",
			"SADD "+key("SADD")+" other", "ZADD "+key("ZADD")+" 7 0.1", "SETRANGE "+key("SET")+" "+strconv.Itoa(512*size-1)+" w")
	}
	replyTo(t, source, "MSET", "expiry", "v", "type", "v", "longer", strings.Repeat("v", 512<<10))
	runImport(t, from, node.Addr).expectExit(0, "keys copied: 13,")
	runImport(t, from, node.Addr).expectExit(0, "there already: 13,")
	for _, line := range append(changes, "EXPIRE expiry 1000", "DEL type", "RPUSH type v", "APPEND longer v") {
		replyTo(t, target, strings.Fields(line)...)
	}
	runImport(t, from, node.Addr).expectExit(1, "skipped 13: raftlist has something else")
	runImport(t, from, node.Addr, "--replace").expectExit(0, "keys copied: 13,")
	runImport(t, from, node.Addr).expectExit(0, "there already: 13,")
}
