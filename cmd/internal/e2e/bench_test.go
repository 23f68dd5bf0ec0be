package e2e

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

// runBench measures speed briefly.
func runBench(t *testing.T, args []string, patterns ...string) {
	t.Helper()
	runBenchTool(t, append([]string{"--rounds=1", "--duration=20ms", "--clients=4", "--pipeline=4"}, args...), patterns...)
}

// runBenchTool runs the tool as from a checkout, and checks that each pattern matches a line.
func runBenchTool(t *testing.T, args []string, patterns ...string) {
	t.Helper()
	dependOn(t, "raftlist-bench")
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"run", "raftlist/cmd/raftlist-bench"}, args...)...)
	cmd.Env = localcluster.CleanEnv()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^ *" + pattern).Match(output) {
			t.Errorf("no line like %q in:\n%s", pattern, output)
		}
	}
}

func TestBenchLeavesGivenServersAsItFoundThem(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	addrs := []string{cluster.Nodes[0].Addr, cluster.Nodes[1].Addr}
	conn := dial(t, addrs[0])
	expect(t, conn, "1", "RPUSH", "jobs", "mine")
	runBench(t, []string{"--addr", strings.Join(addrs, ",")},
		"push:", "pop:", "job:", "stream-job:", "llen:", `spread +[1-9]`, addrs[1]+" > "+addrs[0]+` +\d`)
	expect(t, conn, "[jobs]", "KEYS", "*")
	expect(t, conn, "[mine]", "LRANGE", "jobs", "0", "-1")
}
