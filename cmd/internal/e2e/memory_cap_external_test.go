//go:build external && linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

const capBytes = 512 << 20

// cappedGroup makes a memory cgroup below the test's own, and returns the file by which a process enters it.
func cappedGroup(t *testing.T) (procs string) {
	groups, err := os.ReadFile("/proc/self/cgroup")
	must(t, err)
	own := regexp.MustCompile(`:memory:(.*)`).FindSubmatch(groups)
	if own == nil {
		t.Skip("needs the memory controller of cgroup v1")
	}
	folder, err := os.MkdirTemp(filepath.Join("/sys/fs/cgroup/memory", string(own[1])), "raftlist")
	if err != nil {
		t.Skip("cannot make a cgroup: ", err)
	}
	t.Cleanup(func() { must(t, os.Remove(folder)) })
	must(t, os.WriteFile(filepath.Join(folder, "memory.limit_in_bytes"), []byte(strconv.Itoa(capBytes)), 0))
	return filepath.Join(folder, "cgroup.procs")
}

// repeatUntilOOM runs a command for each round until that is refused.
func repeatUntilOOM(t *testing.T, conn *respclient.Conn, command func(round int) []string) {
	t.Helper()
	for round := 0; ; round++ {
		if _, err := conn.Do(command(round)...); respclient.ErrorCode(err) == "OOM" {
			return
		} else if err != nil || round > 10_000 {
			t.Fatalf("round %d: %v", round, err)
		}
	}
}

// startCapped starts a cluster whose nodes each have capBytes of memory.
func startCapped(t *testing.T, nodes int) *localcluster.Cluster {
	groups := make(chan string, nodes)
	for range nodes {
		groups <- cappedGroup(t)
	}
	return startClusterWith(t, localcluster.Config{Nodes: nodes, Wrap: func(_ *localcluster.Node, cmd *exec.Cmd) {
		cmd.Args = append([]string{"sh", "-c", `echo $$ >"$0" && exec "$@"`, <-groups, cmd.Path}, cmd.Args[1:]...)
		cmd.Path = "/bin/sh"
	}})
}

// fillKeys gives the command that runs some Lua on a thousand new keys, each as k.
func fillKeys(lua string) func(round int) []string {
	return func(round int) []string {
		return []string{"EVAL", "for i = 1, 1000 do local k = ARGV[1] .. ':' .. i " + lua + " end", "0", strconv.Itoa(round)}
	}
}

func TestACappedNodeAtMaxmemoryInstallsASnapshot(t *testing.T) {
	cluster := startCapped(t, 3)
	leader, followers := roles(t, cluster)
	conn, behind := dial(t, leader.Addr), followers[0]
	expect(t, conn, "OK", "SET", "room", strings.Repeat("r", 2<<20))
	repeatUntilOOM(t, conn, fillKeys("redis.call('rpush', k, 'x')"))
	expect(t, conn, "1", "DEL", "room")
	waitSameState(t, cluster.Nodes...)

	must(t, behind.Freeze())
	for timesLogged(leader, "shortened the log") < 2 {
		pushMiB(t, leader, "backlog", 16)
	}
	must(t, behind.Thaw())
	waitSameState(t, cluster.Nodes...)
	if timesLogged(behind, "Installed remote snapshot") == 0 {
		t.Fatal("the node caught up without a snapshot")
	}
	t.Logf("peak %d MiB, and %d on the leader", memoryMiB(t, behind, "VmHWM"), memoryMiB(t, leader, "VmHWM"))
}

func TestNoShapeOfDataGetsACappedNodeKilled(t *testing.T) {
	node := startCapped(t, 1).Nodes[0]
	if got := infoNumber(t, node.Addr, "maxmemory"); got != capBytes/4 {
		t.Fatalf("maxmemory is %d", got)
	}
	for _, shape := range []struct{ name, lua string }{
		{"lists of one", "redis.call('rpush', k, 'x')"},
		{"lists of two ends", "redis.call('rpush', k, ('x'):rep(500)) redis.call('lpush', k, ('x'):rep(13))"},
		{"strings past a size class", "redis.call('set', k, ('x'):rep(6913))"},
	} {
		conn, backup := dial(t, node.Addr), dial(t, node.Addr)
		fill := fillKeys(shape.lua)
		repeatUntilOOM(t, conn, fill)
		// A backup that nobody reads holds one copy of the data while all of it is replaced.
		_, err := backup.Do("RAFTLIST", "BACKUP")
		must(t, err)
		expect(t, conn, "OK", "FLUSHALL")
		repeatUntilOOM(t, conn, fill)
		must(t, backup.Close())
		expect(t, conn, "OK", "FLUSHALL")
		t.Logf("%s: peak %d MiB", shape.name, memoryMiB(t, node, "VmHWM"))
	}

	conn, job := dial(t, node.Addr), strings.Repeat("j", 64<<10)
	for pushed := 0; pushed < capBytes; pushed += 64 * len(job) {
		_, err := conn.Do(append([]string{"RPUSH", "jobs"}, slices.Repeat([]string{job}, 64)...)...)
		must(t, err)
	}
	repeatUntilOOM(t, conn, func(int) []string { return strings.Fields("Q.TAKE 1 jobs COUNT 200 LEASE 600000") })
	if _, err := conn.Do("LRANGE", "jobs", "0", "-1"); !strings.Contains(fmt.Sprint(err), "larger than 64 MiB") {
		t.Errorf("reading the backlog at once gave %v", err)
	}
	t.Logf("a backlog that is taken and never acknowledged: peak %d MiB", memoryMiB(t, node, "VmHWM"))
}
