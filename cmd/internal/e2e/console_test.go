package e2e

import (
	"fmt"
	"testing"
	"time"
)

func TestAStreamsRowHasTheAgeOfItsOldestUnreadEntry(t *testing.T) {
	t.Parallel()
	node := startCluster(t, 1).Nodes[0]
	conn := dial(t, node.Addr)
	add := func(key string, ago time.Duration) {
		id := fmt.Sprint(time.Now().Add(-ago).UnixMilli(), "-0")
		expect(t, conn, id, "XADD", key, id, "f", "v")
	}
	add("events", 3*time.Hour)
	add("events", 2*time.Hour)
	expectLine(t, conn, "OK", "XGROUP CREATE events workers $") // Its lag is unknown from the next entry on.
	add("events", 1000*time.Second)
	add("events", 0)
	expectLine(t, conn, "1-0", "XADD numbered 1 f v")
	waitPage(t, urlOf(node, "/api/queue?name=events"), `"AtLeast":true,"OldestMillis":1\d{6},`)
	waitPage(t, urlOf(node, "/api/queue?name=numbered"), `"AtLeast":false,"OldestMillis":null,`)
}
