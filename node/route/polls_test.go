package route

import (
	"fmt"
	"slices"
	"testing"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/node/write/outbox"
	"raftlist/transport/resp/session"
)

// pollWorkload has workers that poll one list again and again. The list workload checks what becomes of its elements, and
// this one that no call times out on a waiter that it took over unless the list was empty at some moment of that call.
type pollWorkload struct {
	*listWorkload
	pollers []*poller
	// checks has each node's that are under way.
	checks map[*simNode][]pendingCheck
	// pushed is the element that pusher has under way, or empty.
	pusher *listClient
	pushed string
}

type poller struct {
	*client
	node               *simNode
	calling, parked    bool
	tookOver, timedOut bool
	// none says that the list has been empty during the call.
	none bool
}

type pendingCheck struct {
	outbox.Check
	answer <-chan session.Result
}

const pollLine = "BRPOP p 1"

func newPollWorkload(lists *listWorkload) *pollWorkload {
	c := lists.cluster
	w := &pollWorkload{listWorkload: lists, checks: map[*simNode][]pendingCheck{}, pusher: &listClient{client: c.open(c.nodes[0]), node: c.nodes[0]}}
	for _, n := range c.nodes {
		w.pollers = append(w.pollers, &poller{client: c.open(n), node: n})
	}
	c.committed = func(outcomes []entry.Outcome) {
		lists.noteTaken(outcomes)
		w.noteEmpty()
	}
	return w
}

func (w *pollWorkload) noteEmpty() {
	var out reply.Writer
	if w.cluster.truth.ReadLocally(ops("LLEN p"), w.cluster.truth.Now(), &out); string(out.Bytes()) == ":0\r\n" {
		for _, p := range w.pollers {
			p.none = true
		}
	}
}

func (w *pollWorkload) step(n *simNode) {
	switch p, roll := pick(w.random, w.pollers), w.random.IntN(1000); {
	case roll < 150 && !p.calling:
		p.none = false
		w.noteEmpty()
		p.submit()
	case roll < 20 && p.parked:
		p.timedOut = true
		p.TimeOut()
	case roll < 150:
	case roll < 200:
		w.checks[n] = append(w.checks[n], w.cluster.beginChecks(n)...)
	case roll < 220:
		n.tick()
	case roll < 225 && w.pushed == "":
		w.pushed = fmt.Sprint("e", len(w.pushes))
		w.pushes[w.pushed] = session.Uncertain
		w.pusher.Submit(ops("LPUSH p " + w.pushed))
	}
	w.collectPolls()
	w.checks[n] = slices.DeleteFunc(w.checks[n], pendingCheck.finish)
}

// tick is one at which the node believes in a majority.
func (n *simNode) tick() {
	n.outbox.SetHealth(func() outbox.Health { return outbox.HasQuorum })
	n.outbox.Tick()
}

func (c *cluster) beginChecks(n *simNode) (pending []pendingCheck) {
	for _, check := range n.outbox.Checks() {
		pending = append(pending, pendingCheck{check, c.open(n).Ask(check.Ask())})
	}
	return pending
}

func (c pendingCheck) finish() bool {
	switch {
	case c.answer == nil:
		c.Finish(session.Result{})
	case len(c.answer) > 0:
		c.Finish(<-c.answer)
	default:
		return false
	}
	return true
}

func (p *poller) submit() {
	p.Submit(ops(pollLine))
	p.calling, p.timedOut, p.tookOver = true, false, len(p.Results()) > 0
}

func (w *pollWorkload) collectPolls() {
	if len(w.pusher.Results()) > 0 {
		w.pushes[w.pushed], w.pushed = (<-w.pusher.Results()).Ending, ""
	}
	for _, p := range w.pollers {
		for len(p.Results()) > 0 {
			result := <-p.Results()
			p.calling, p.parked = result.Parked, result.Parked
			w.received = append(w.received, elementsIn(result.Replies)...)
			switch result.Ending {
			case session.Lapsed:
				if p.submit(); p.tookOver {
					w.cluster.t.Fatal("a call that lapsed did not go through the log")
				}
			case session.Stopped:
				if p.timedOut && p.tookOver && !p.none {
					w.cluster.t.Fatal("a call timed out although its list never was empty")
				}
			case session.Uncertain:
				w.gaveUp[p.node] = true
			}
		}
	}
}

func (w *pollWorkload) reconnect(n *simNode) {
	delete(w.checks, n)
	for _, p := range w.pollers {
		if p.node == n {
			*p = poller{client: w.cluster.open(n), node: n}
		}
	}
	if w.pusher.node == n {
		w.pusher.client, w.pushed = w.cluster.open(n), ""
	}
}

// finish checks that no poller sleeps beside an element, or on a waiter that is gone. It leaves it to time to clear the line.
func (w *pollWorkload) finish() {
	c := w.cluster
	for range 2 { // A call that lapses is submitted again.
		w.collectPolls()
		c.settle()
	}
	w.collectPolls()
	left := elementsIn(c.do(c.nodes[0], "LRANGE p 0 -1"))
	for _, p := range w.pollers {
		if p.calling && (!p.parked || len(left) > 0 || !slices.Contains(c.truth.Relied(), p.node.id)) {
			c.t.Fatalf("a poller of node %d is stuck, with %v in its list", p.node.id, left)
		}
		p.StopWaiting()
	}
	for _, n := range slices.Repeat(c.nodes, 2) {
		n.tick()
	}
	c.settle()
	w.collectPolls()
	w.received = append(w.received, left...)
}

// polling is a connection that has timed out once, and whose waiter lingers.
func (c *cluster) polling(n *simNode, line string) *client {
	c.t.Helper()
	n.tick()
	worker := c.open(n)
	worker.Submit(ops(line))
	c.settle()
	worker.expect(c.t, "parked")
	worker.TimeOut()
	worker.expect(c.t, "stopped")
	return worker
}

func (c *client) expect(t *testing.T, want string) {
	t.Helper()
	got := "nothing"
	if len(c.Results()) > 0 {
		result := <-c.Results()
		got = map[session.Ending]string{session.Answered: string(result.Replies), session.Stopped: "stopped", session.Lapsed: "lapsed"}[result.Ending]
		if result.Parked {
			got = "parked"
		}
	}
	if got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func (c *cluster) checkPolls(n *simNode) {
	pending := c.beginChecks(n)
	c.exchangeReads(n)
	for _, check := range pending {
		check.finish()
	}
}

func TestPollsCostNoEntriesAndOutlastOtherBatches(t *testing.T) {
	for _, line := range []string{pollLine, "BZPOPMIN a b 1", "BLMOVE a b LEFT RIGHT 1", "Q.TAKE 1 a BLOCK 1000", "XREAD BLOCK 1000 STREAMS a 5-0"} {
		c := newCluster(t, 3)
		for _, n := range c.nodes {
			worker := c.polling(n, line)
			c.do(n, "SET other 1")
			entries := len(c.log)
			for range 3 {
				worker.Submit(ops(line))
				worker.expect(t, "parked")
				c.checkPolls(n)
				worker.TimeOut()
				worker.expect(t, "stopped")
				n.tick()
				c.settle()
			}
			if len(c.log) != entries {
				t.Fatalf("%s made %d entries", line, len(c.log)-entries)
			}
		}
	}
}

func TestOnlyAnOpThatWouldWaitAsBeforeTakesOver(t *testing.T) {
	for first, second := range map[string]string{
		"BRPOP p 1":                    "BRPOP q 1",
		"BRPOP p 0.1":                  "BRPOP p 0.1",
		"XREAD BLOCK 1000 STREAMS s $": "XREAD BLOCK 1000 STREAMS s $",
		"XREADGROUP GROUP g c BLOCK 1000 STREAMS s >": "XREADGROUP GROUP g c BLOCK 1000 STREAMS s >",
	} {
		c := newCluster(t, 3)
		c.do(c.nodes[1], "XGROUP CREATE s g $ MKSTREAM")
		worker := c.polling(c.nodes[1], first)
		worker.Submit(ops(second))
		worker.expect(t, "nothing")
		c.settle()
		worker.expect(t, "parked")
	}
}

func TestVersion1CancelsAtOnce(t *testing.T) {
	c := newCluster(t, 3)
	c.nodes[1].outbox.SetVersion(entry.Oldest)
	c.polling(c.nodes[1], pollLine)
	if c.settle(); len(c.truth.Relied()) > 0 {
		t.Fatal("the waiter is still in line")
	}
}

func TestALingeringWaiterLeavesTheLine(t *testing.T) {
	for why, cause := range map[string]func(*cluster, *client){
		"time":    func(c *cluster, _ *client) { c.nodes[1].tick(); c.nodes[1].tick() },
		"a close": func(_ *cluster, worker *client) { worker.Close() },
		"a push":  func(c *cluster, _ *client) { c.do(c.nodes[0], "LPUSH p e") },
	} {
		c := newCluster(t, 3)
		worker := c.polling(c.nodes[1], pollLine)
		cause(c, worker)
		if c.settle(); len(c.truth.Relied()) > 0 {
			t.Errorf("the waiter outlasted %s", why)
		}
		worker.expect(t, "nothing")
	}
}

func TestATakenOverWaitLapsesWithoutWordThatItsKeysAreEmpty(t *testing.T) {
	for why, cause := range map[string]func(*cluster, *client){
		"no check":       func(_ *cluster, worker *client) { worker.TimeOut() },
		"no leader":      func(c *cluster, _ *client) { c.disconnect(c.nodes[1]); c.checkPolls(c.nodes[1]) },
		"the wrong type": func(c *cluster, _ *client) { c.do(c.nodes[0], "SET p 1"); c.checkPolls(c.nodes[1]) },
	} {
		t.Run(why, func(t *testing.T) {
			c := newCluster(t, 3)
			worker := c.polling(c.nodes[1], pollLine)
			worker.Submit(ops(pollLine))
			worker.expect(t, "parked")
			cause(c, worker)
			worker.expect(t, "lapsed")
		})
	}
}

func TestACheckSaysNothingOfALaterCall(t *testing.T) {
	c := newCluster(t, 3)
	n := c.nodes[1]
	worker := c.polling(n, pollLine)
	call := func() {
		worker.Submit(ops(pollLine))
		c.settle()
		worker.expect(t, "parked")
	}
	call()
	early := c.beginChecks(n)
	c.exchangeReads(n)
	for _, ending := range []string{"lapsed", "stopped"} {
		worker.TimeOut()
		worker.expect(t, ending)
		call()
	}
	early[0].finish()
	worker.TimeOut()
	worker.expect(t, "lapsed")
}
