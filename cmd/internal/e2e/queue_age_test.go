package e2e

import (
	"regexp"
	"testing"
)

func TestAgeAndPauseOutlastARestartAndAreShown(t *testing.T) {
	t.Parallel()
	node := startCluster(t, 1).Nodes[0]
	conn := dial(t, node.Addr)
	must(t, pipeline(conn, "LPUSH jobs a b", "RPOP jobs", "Q.PUSH jobs c DELAY "+anHour, "Q.PAUSE jobs"))
	expectReplies(t, conn, "2", "a", "1", "1")
	must(t, node.Restart())

	const series = `^raftlist_queue_`
	waitPage(t, urlOf(node, "/metrics"), series+`oldest_age_seconds{db="0",queue="jobs"} ([2-9]|\d\d)`, series+`paused{db="0",queue="jobs"} 1$`,
		series+`pushed_total{db="0",queue="jobs"} 2$`, series+`popped_total{db="0",queue="jobs"} 1$`)
	shown := operate(t, node, "status", 0, "OLDEST", "PAUSED")
	if !regexp.MustCompile(`jobs +0 +1 +0 +1 +0 +0 +0 +[1-9]\w+ +yes`).MatchString(shown) {
		t.Errorf("the status is\n%s", shown)
	}
	conn = dial(t, node.Addr)
	must(t, pipeline(conn, "RPOP jobs", "Q.RESUME jobs", "RPOP jobs"))
	expectReplies(t, conn, "(nil)", "1", "b")
}
