package fsm

import (
	"testing"

	"raftlist/fsm/command"
	"raftlist/fsm/reply"
)

func TestARangeCountsAsTheSameWorkHoweverItIsFound(t *testing.T) {
	const searchSteps = 256
	m := New()
	runListOp(m, listOp("ZADD z 1 a 2 b"))
	for _, line := range []string{"ZRANGEBYSCORE z 0 9", "ZRANGEBYSCORE z 0 9 LIMIT 0 2"} {
		if _, steps := m.runOp(command.Client{}, listOp(line), &reply.Writer{}); steps != 2*searchSteps {
			t.Errorf("%s took %d steps", line, steps)
		}
	}
}
