package e2e

import (
	"fmt"
	"strings"
	"testing"

	"raftlist/transport/web"
)

func TestShallowQueuesInTroubleHaveMetrics(t *testing.T) {
	t.Parallel()
	node := startCluster(t, 1).Nodes[0]
	conn := dial(t, node.Addr)
	expect(t, conn, "(nil)", "EVAL", "for n = 1, ARGV[1] do redis.call('rpush', 'deep' .. n, 'a', 'b', 'c') end", "0", fmt.Sprint(web.MaxQueues))
	expectLine(t, conn, "OK", "Q.POLICY SET * max-deliveries 1")
	expectLine(t, conn, "OK", "SET blocked:dead text")
	for _, name := range []string{"failing", "blocked"} {
		expectLine(t, conn, "1", "RPUSH "+name+" a")
		take(t, conn, name+" a 1", "1 "+name+" LEASE 1")
	}
	expectLine(t, conn, "1", "RPUSH sound a")
	page := waitPage(t, urlOf(node, "/metrics"), `^raftlist_queue_dead_letters{db="0",queue="failing"} 1$`, `^raftlist_queue_held{db="0",queue="blocked"} 1$`)
	if shown := strings.Count(page, "\nraftlist_queue_depth{"); shown != web.MaxQueues+2 {
		t.Errorf("%d queues have metrics", shown)
	}
}
