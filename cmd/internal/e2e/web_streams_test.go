package e2e

import (
	"fmt"
	"strings"
	"testing"

	"raftlist/transport/web"
)

func TestStreamsAndTheirGroupsHaveMetrics(t *testing.T) {
	t.Parallel()
	node := startCluster(t, 1).Nodes[0]
	conn, metrics := dial(t, node.Addr), urlOf(node, "/metrics")
	expectLine(t, conn, "OK", "XGROUP CREATE jobs workers 0 MKSTREAM")
	waitPage(t, metrics, `^raftlist_stream_length{db="0",stream="jobs"} 0$`)
	for n := 1; n <= 5; n++ {
		expectLine(t, conn, fmt.Sprint(n, "-0"), fmt.Sprint("XADD jobs ", n, " f v"))
	}
	expectLine(t, conn, "[[jobs [[1-0 [f v]] [2-0 [f v]]]]]", "XREADGROUP GROUP workers w COUNT 2 STREAMS jobs >")
	// These come first by name, and have more groups than are shown.
	const crowd = `for n = 1, ARGV[1] do
		redis.call('XADD', 'crowd' .. n, '*', 'f', 'v')
		for g = 1, 10 do redis.call('XGROUP', 'CREATE', 'crowd' .. n, g, '0') end
	end`
	expect(t, conn, "(nil)", "EVAL", crowd, "0", fmt.Sprint(web.MaxStreams+10))
	page := waitPage(t, metrics, `^raftlist_stream_length{db="0",stream="jobs"} 5$`, `^raftlist_stream_length{db="0",stream="crowd1"} 1$`,
		`^raftlist_stream_group_lag{db="0",group="workers",stream="jobs"} 3$`, `^raftlist_stream_group_pending{db="0",group="workers",stream="jobs"} 2$`)
	streams, groups := strings.Count(page, "\nraftlist_stream_length{"), strings.Count(page, "\nraftlist_stream_group_pending{")
	if streams != web.MaxStreams || groups != web.MaxGroups {
		t.Errorf("%d streams and %d groups have metrics", streams, groups)
	}

	expectLine(t, conn, "OK", "FLUSHALL")
	expectLine(t, conn, "OK", "SET crowd1 text")
	for n := 1; n <= 3; n++ {
		expectLine(t, conn, fmt.Sprint(n, "-0"), fmt.Sprint("XADD holed ", n, " f v"))
	}
	expectLine(t, conn, "1", "XDEL holed 2")
	expectLine(t, conn, "OK", "XGROUP CREATE holed workers 1")
	page = waitPage(t, metrics, `^raftlist_stream_group_pending{db="0",group="workers",stream="holed"} 0$`)
	if strings.Count(page, "\nraftlist_stream_") != 2 {
		t.Errorf("a stream that is gone, or a lag that is unknown, has metrics:\n%s", page)
	}
}
