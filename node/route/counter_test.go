package route

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"raftlist/transport/resp/session"
)

// counterWorkload increments and reads one counter. Its value gives the order of all commands, so the history is
// linearizable if no two increments give the same value, and no command gives less than one that ended before it began.
type counterWorkload struct {
	cluster *cluster
	random  *rand.Rand
	clients []*counterClient

	// highest is the most that any client has been told.
	highest int
	// begun counts the increments that may run, and given has the values of those that were answered.
	begun int
	given map[int]bool
}

type counterClient struct {
	*client
	node *simNode
	// line is the command under way, or empty. It is a read that skips the log while answer is set.
	line   string
	answer <-chan session.Result
	// floor is what was highest when the command began, and written the client's last increment.
	floor, written int
}

const increment, get = "INCR n", "GET n"

func newCounterWorkload(c *cluster, random *rand.Rand) *counterWorkload {
	w := &counterWorkload{cluster: c, random: random, given: map[int]bool{}}
	for _, n := range slices.Repeat(c.nodes, 3) {
		w.clients = append(w.clients, &counterClient{client: c.open(n), node: n})
	}
	return w
}

func (w *counterWorkload) act() {
	c := pick(w.random, w.clients)
	if c.line != "" {
		return
	}
	c.floor = w.highest
	switch roll := w.random.IntN(10); {
	case roll < 3:
		c.line = increment
		w.begun++
		c.Submit(ops(increment))
	case roll < 4:
		if result := c.ReadLocally(ops(get)); result.Done > 0 && value(result.Replies) < c.written {
			w.cluster.t.Fatalf("a local read on node %d gave %q after its client had written %d", c.node.id, result.Replies, c.written)
		}
	default:
		if c.line, c.answer = get, c.Ask(ops(get)); c.answer == nil {
			w.fallBack(c)
		}
	}
}

// fallBack sends a read to the log. Mostly the client gives up instead, or a node that is cut off would soon have no readers.
func (w *counterWorkload) fallBack(c *counterClient) {
	if c.answer = nil; w.random.IntN(4) == 0 {
		c.Submit(ops(get))
	} else {
		c.line = ""
	}
}

func (w *counterWorkload) collect() {
	for _, c := range w.clients {
		if len(c.answer) > 0 {
			if result := <-c.answer; result.Done == 0 {
				w.fallBack(c)
			} else {
				w.observe(c, result)
			}
		} else if len(c.Results()) > 0 {
			w.observe(c, <-c.Results())
		}
	}
}

func (w *counterWorkload) observe(c *counterClient, result session.Result) {
	t, line, got := w.cluster.t, c.line, value(result.Replies)
	c.line, c.answer = "", nil
	switch {
	case result.Ending == session.NotRun && line == increment:
		w.begun--
		return
	case result.Ending != session.Answered:
		return
	case got < c.floor || got == c.floor && line == increment:
		t.Fatalf("%s on node %d is stale: it gave %d, and began after a client was told %d", line, c.node.id, got, c.floor)
	case got > w.begun:
		t.Fatalf("%s gave %d after %d increments", line, got, w.begun)
	case line == increment && w.given[got]:
		t.Fatalf("two increments gave %d", got)
	case line == increment:
		w.given[got], c.written = true, got
	}
	w.highest = max(w.highest, got)
}

// value is 0 for a missing key.
func value(rendered []byte) int {
	text := strings.TrimSpace(string(rendered))
	n, _ := strconv.Atoi(text[strings.LastIndexAny(text, ":\n")+1:])
	return n
}

func (w *counterWorkload) reconnect(n *simNode) {
	for _, c := range w.clients {
		if c.node == n {
			*c = counterClient{client: w.cluster.open(n), node: n}
		}
	}
}

// finish lets the reads under way end.
func (w *counterWorkload) finish() {
	for range 2 { // The round under way, and the reads behind it.
		w.cluster.exchangeReads(w.cluster.nodes...)
		w.collect()
	}
	w.cluster.settle()
	w.collect()
	for _, c := range w.clients {
		if c.line != "" {
			w.cluster.t.Fatalf("%s on node %d was never answered", c.line, c.node.id)
		}
	}
}

// check also shows that a healthy cluster does answer reads without the log.
func (w *counterWorkload) check() {
	c := w.cluster
	final := value(c.do(c.latest, get))
	if final < w.highest || final > w.begun {
		c.t.Errorf("the counter is %d after %d increments, and a client was told %d", final, w.begun, w.highest)
	}
	for _, n := range c.nodes {
		if got := c.query(n, get); got == "" || value([]byte(got)) != final {
			c.t.Errorf("a read through node %d gave %q, want %d", n.id, got, final)
		}
	}
}
