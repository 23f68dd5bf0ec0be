package route

import (
	"testing"
	"testing/synctest"
)

func TestAReadWaitsForWhatAFollowerHasAnsweredEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, 3)
		c.do(c.nodes[0], "SET n 0")
		leader, follower := c.nodes[0], c.nodes[1]
		writer := c.open(follower)
		writer.Submit(ops("SET n 1"))
		c.flush(follower)
		c.carry(isNotAnswerOrHint)
		c.propose(leader, nil)
		c.commitEarly(follower)
		if c.catchUp(follower); len(writer.Results()) == 0 {
			t.Fatal("the follower has not answered")
		}
		for _, n := range c.nodes {
			if got := c.query(n, "GET n"); got != "" {
				t.Fatalf("node %d read %q from a leader that lacks the write", n.id, got)
			}
		}

		answer := c.open(follower).Ask(ops("GET n"))
		c.beginReads(follower)
		c.carry(isNotAnswerOrHint)
		leader.rounds[0].Serve()
		synctest.Wait()
		c.commit(leader)
		c.catchUp(leader)
		synctest.Wait()
		c.carry(isNotAnswerOrHint)
		c.endReads(follower)
		if got := string((<-answer).Replies); got != one {
			t.Fatalf("once the leader had the write, the read gave %q", got)
		}
	})
}
