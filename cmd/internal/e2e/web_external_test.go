//go:build external

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(patient(t), "promtool", args...)
	cmd.Stdin = strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %v: %v\n%s", args, err, output)
	}
}

func TestAlertRulesFireAndUseMetricsThatExist(t *testing.T) {
	const rulesPath = "../../../deploy/alerts.yml"
	promtool(t, "", "check", "rules", rulesPath)
	promtool(t, "", "test", "rules", "testdata/alerts_test.yml")

	node := startCluster(t, 1).Nodes[0]
	expectLine(t, dial(t, node.Addr), "1", "RPUSH jobs a")
	expectLine(t, dial(t, node.Addr), "OK", "XGROUP CREATE events workers $ MKSTREAM")
	served := strings.TrimPrefix(waitPage(t, urlOf(node, "/metrics"), "^raftlist_queue_depth", "^raftlist_stream_length"), "200\n")
	promtool(t, served, "check", "metrics")
	for _, path := range []string{rulesPath, "../../../docs/monitoring.md"} {
		text, err := os.ReadFile(path)
		must(t, err)
		names := regexp.MustCompile(`raftlist_\w+`).FindAllString(string(text), -1)
		if len(names) == 0 {
			t.Errorf("%s names no metric", path)
		}
		for _, name := range names {
			if !regexp.MustCompile(`(?m)^(# TYPE )?` + name + `\b`).MatchString(served) {
				t.Errorf("%s names %s, which the node does not serve", path, name)
			}
		}
	}
}

func TestMetricsCountSnapshots(t *testing.T) {
	leader, followers := roles(t, startCluster(t, 3))
	conn := dial(t, leader.Addr)
	// Each round is more than the log may grow by between snapshots. The leader keeps
	// its log for a follower that lags, so only the second snapshot is sure to shorten it.
	for round := 1; round <= 2; round++ {
		for range 5 {
			expect(t, conn, "OK", "SET", "big", strings.Repeat("x", 14<<20))
		}
		waitPage(t, urlOf(leader, "/metrics"), fmt.Sprintf(`^raftlist_snapshot_duration_seconds_count [%d-9]`, round), `^raftlist_snapshot_index [1-9]`)
		waitSameState(t, leader, followers[0], followers[1])
	}
	must(t, followers[0].Wipe())
	must(t, followers[0].Start())
	waitPage(t, urlOf(followers[0], "/metrics"), `^raftlist_snapshot_install_duration_seconds_count [1-9]`, `^raftlist_ready 1`)
}
