package route

import (
	"testing"

	"raftlist/node/link"
)

const one = "$1\r\n1\r\n"

// probe has the leader begin a read, and gives answer the probe that the second node is sent.
// No other node gets its probe. It reports whether the read was answered.
func (c *cluster) probe(answer func(probe []byte)) bool {
	leader, l := c.nodes[0], c.nodes[1].uplink
	result := c.open(leader).Ask(ops("GET n"))
	c.beginReads(leader)
	if len(l.down.sent) != 1 || l.down.sent[0].kind != link.Probe {
		c.t.Fatalf("the leader sent %v", l.down.sent)
	}
	probe := l.down.sent[0].payload
	c.carry(func(message) bool { return false })
	answer(probe)
	c.endReads(leader)
	return (<-result).Done == 1
}

func (l *simLink) confirm(probe []byte) { l.toLeader(message{link.Confirm, probe}) }

func TestAnAnswerToAnEarlierProbeDoesNotCount(t *testing.T) {
	c := newCluster(t, 3)
	var earlier []byte
	c.probe(func(probe []byte) { earlier = probe })
	c.disconnect(c.nodes[0]) // It then leads again, in the same term.
	c.do(c.nodes[0], "SET n 1")
	if c.probe(func([]byte) { c.nodes[1].uplink.confirm(earlier) }) {
		t.Fatal("reads were answered on the word of a follower that spoke before they came")
	}
	if !c.probe(c.nodes[1].uplink.confirm) {
		t.Fatal("a fresh answer does not count")
	}
}

func TestAnAnswerOnAReplacedLinkDoesNotCount(t *testing.T) {
	c := newCluster(t, 3)
	replaced := c.nodes[1].uplink
	c.disconnect(c.nodes[1])
	c.route(c.nodes[1])
	if c.probe(replaced.confirm) {
		t.Fatal("reads were answered on the word of a link that was replaced")
	}
}

func TestOneFollowerDoesNotCountTwice(t *testing.T) {
	c := newCluster(t, 5)
	if c.probe(func(probe []byte) { c.nodes[1].uplink.confirm(probe); c.nodes[1].uplink.confirm(probe) }) {
		t.Fatal("two nodes of five made a quorum")
	}
}

func TestReadsThroughAnyNodeSkipTheLog(t *testing.T) {
	for _, size := range []int{1, 3, 5} {
		c := newCluster(t, size)
		c.do(c.nodes[0], "SET n 1")
		for _, n := range c.nodes {
			if got := c.query(n, "GET n"); got != one {
				t.Errorf("node %d of %d read %q", n.id, size, got)
			}
		}
	}
}

func TestADeposedLeaderAnswersNoReads(t *testing.T) {
	c := newCluster(t, 5)
	c.elect(c.nodes[2:], 0)
	for _, n := range c.nodes[:2] {
		if got := c.query(n, "GET n"); got != "" {
			t.Errorf("node %d read %q", n.id, got)
		}
	}
}

func TestALeaderThatHasVotedForAnotherAnswersNoReads(t *testing.T) {
	c := newCluster(t, 3)
	c.elect([]*simNode{c.nodes[2], c.nodes[0]}, 0) // The second node would still confirm the old term.
	for _, n := range c.nodes[:2] {
		if got := c.query(n, "GET n"); got != "" {
			t.Errorf("node %d read %q", n.id, got)
		}
	}
}

func TestATimerThatIsDueSendsReadsToTheLog(t *testing.T) {
	c := newCluster(t, 3)
	c.do(c.nodes[0], "SET n 1 PX 10")
	if got := c.query(c.nodes[1], "GET n"); got != one {
		t.Errorf("before the key expires the read gives %q", got)
	}
	c.wall += 20
	if got := c.query(c.nodes[1], "GET n"); got != "" {
		t.Errorf("the key was read as %q, and the next leader's clock may be behind", got)
	}
}

func TestAMessageThatMakesNoSenseEndsItsLink(t *testing.T) {
	c := newCluster(t, 3)
	other := c.open(c.nodes[2])
	other.Submit(ops("SET n 1"))
	for name, m := range map[string]message{
		"a damaged batch":      {link.Batch, []byte{0xff}},
		"another node's batch": {link.Batch, c.nodes[2].outbox.Next()},
		"a damaged query":      {link.Query, []byte{0xff}},
		"an unknown kind":      {0xff, nil},
	} {
		if _, ok := c.nodes[0].end.handle(c.nodes[1].uplink.down, m.kind, m.payload); ok || len(c.nodes[0].followers.Take(nil)) > 0 {
			t.Errorf("the leader takes %s", name)
		}
	}
}
