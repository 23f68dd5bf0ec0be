package commands

import (
	"time"

	"raftlist/fsm/connection"
)

// tellCopies counts as replicas the voters that make a majority with the leader.
func tellCopies(answer connection.CopiesHandler) handler {
	return func(c *Call, args [][]byte) {
		answer(c.Out, args, time.Now().UnixMilli(), c.Node.cluster.Status().Voters/2)
	}
}
