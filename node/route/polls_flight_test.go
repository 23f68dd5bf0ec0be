package route

import (
	"testing"

	"raftlist/transport/resp/session"
)

const polledElement = "*2\r\n$1\r\np\r\n$1\r\ne\r\n"

// pushInFlight has a follower send a batch that pushes to the polled list.
func (c *cluster) pushInFlight(n *simNode) {
	c.open(n).Submit(ops("LPUSH p e"))
	c.flush(n)
}

// installOverBatch commits a follower's batch, of which that node learns only from a snapshot.
func (c *cluster) installOverBatch(n *simNode) {
	c.carry(isNotAnswerOrHint)
	c.propose(c.latest, nil)
	c.commit(c.latest)
	c.install(n)
}

func (c *cluster) expectToPoll(worker *client) {
	c.t.Helper()
	worker.Submit(ops(pollLine))
	worker.expect(c.t, "nothing")
	c.settle()
	worker.expect(c.t, polledElement)
}

func TestABatchFromBeforeATakeoverMakesItLapse(t *testing.T) {
	c := newCluster(t, 3)
	n := c.nodes[1]
	worker := c.polling(n, pollLine)
	c.pushInFlight(n)
	worker.Submit(ops(pollLine))
	worker.expect(t, "parked")
	c.settle()
	worker.expect(t, "lapsed")
	c.expectToPoll(worker)
}

func TestAWaiterThatWasCancelledBehindAnInstallIsNotTakenOver(t *testing.T) {
	c := newCluster(t, 3)
	n := c.nodes[1]
	worker := c.polling(n, pollLine)
	c.pushInFlight(n)
	c.installOverBatch(n)
	c.expectToPoll(worker)
}

func TestAnInstallEndsATakeoverWhoseWaiterIsGone(t *testing.T) {
	c := newCluster(t, 3)
	n := c.nodes[1]
	worker := c.polling(n, pollLine)
	c.pushInFlight(n)
	worker.Submit(ops(pollLine))
	worker.expect(t, "parked")
	c.installOverBatch(n)
	if len(worker.Results()) == 0 || (<-worker.Results()).Ending != session.Uncertain {
		t.Fatal("the call did not end as uncertain")
	}
	c.expectToPoll(worker)
}

func TestABatchMadeWhileATimeoutAwaitsAnotherDoesNotServeIt(t *testing.T) {
	c := newCluster(t, 3)
	c.window = 2
	n := c.nodes[1]
	worker := c.polling(n, pollLine)
	worker.Submit(ops(pollLine))
	worker.expect(t, "parked")
	c.checkPolls(n)
	c.open(n).Submit(ops("SET other 1"))
	c.flush(n)
	worker.TimeOut()
	worker.expect(t, "nothing")
	if c.pushInFlight(n); len(n.outbox.InFlight()) != 2 {
		t.Fatal("the batches do not overlap")
	}
	c.settle()
	worker.expect(t, "stopped")
	c.expectToPoll(worker)
}

func TestALingeringWaiterGivesWayToTheNextInLine(t *testing.T) {
	c := newCluster(t, 3)
	worker, next := c.polling(c.nodes[1], pollLine), c.open(c.nodes[2])
	next.Submit(ops(pollLine))
	c.settle()
	next.expect(t, "parked")
	c.do(c.nodes[0], "LPUSH p e")
	next.expect(t, polledElement)
	worker.expect(t, "nothing")
}
