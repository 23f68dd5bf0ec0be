package e2e

import (
	"fmt"
	"strconv"
	"testing"
	"time"
)

func TestReadsSeeEveryWriteAndNeedNoLogEntry(t *testing.T) {
	for _, nodes := range []int{1, 3, 5} {
		t.Run(fmt.Sprint(nodes, " nodes"), func(t *testing.T) {
			t.Parallel()
			cluster := startCluster(t, nodes)
			leader, _ := roles(t, cluster)
			writer := dial(t, cluster.Nodes[0].Addr)
			for i, node := range cluster.Nodes {
				reader, length := dial(t, node.Addr), strconv.Itoa(i+1)
				expect(t, writer, length, "RPUSH", "q", "x")
				// A slow machine may send a read through the log, but not every one.
				eventually(t, func() error {
					before, err := leader.Status(patient(t))
					must(t, err)
					expect(t, reader, length, "LLEN", "q")
					after, err := leader.Status(patient(t))
					if err == nil && after.AppliedIndex != before.AppliedIndex {
						return fmt.Errorf("reads through %s are logged", node.Name)
					}
					return err
				})
			}
		})
	}
}

func TestAReadNeverSeesAKeyPastItsTime(t *testing.T) {
	t.Parallel()
	_, followers := roles(t, startCluster(t, 3))
	conn := dial(t, followers[0].Addr)
	for range 20 {
		expect(t, conn, "OK", "SET", "k", "v", "PX", "1")
		time.Sleep(2 * time.Millisecond)
		expect(t, conn, "0", "DBSIZE")
	}
}
