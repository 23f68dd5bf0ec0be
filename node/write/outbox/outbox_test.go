package outbox_test

import (
	"fmt"
	"strings"
	"testing"

	"raftlist/fsm/entry"
	"raftlist/node/write/outbox"
	"raftlist/transport/resp/session"
)

func TestLostAnswersRunNothingTwice(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	w.do(n, "RPUSH q a b")
	s := w.submit(n, "RPUSH q c", "LPOP q")
	w.commit(nil, n.box.Next())
	if again := w.commit(nil, n.box.InFlight()[0], n.box.InFlight()[0]); len(again) != 0 {
		t.Fatalf("a resent batch ran again: %+v", again)
	}
	w.settle()
	if got := string(w.result(s).Replies); got != ":3\r\n$1\r\na\r\n" {
		t.Fatalf("replies %q", got)
	}
	w.expectStrings(w.do(n, "LRANGE q 0 -1"), "b c")
}

func TestOnlyCommandsNeverSentAreNotRun(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	sent := w.submit(n, "RPUSH q sent")
	late := n.box.Next()
	queued := w.submit(n, "RPUSH q queued")
	n.hold()
	w.expectEnding(sent, session.Uncertain)
	w.expectEnding(queued, session.NotRun)
	w.commit(nil, late)
	w.expectStrings(w.do(n, "LRANGE q 0 -1"), "sent")
}

func TestAnAbandonedBatchIsResentWithoutItsCommands(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	w.submit(n, "RPUSH q abandoned")
	late := n.box.Next()
	n.hold()
	w.settle()
	w.commit(nil, late)
	w.expectStrings(w.do(n, "LRANGE q 0 -1"), "")
}

func TestAbandonedPopsArePutBackInOrder(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	w.do(n, "RPUSH q a b c d e f")
	s := w.submit(n, "LPOP q 2", "RPOP q", "BLPOP q 0", "LMPOP 1 q RIGHT COUNT 2")
	late := n.box.Next()
	n.hold()
	w.expectEnding(s, session.Uncertain)
	w.commit(nil, late)
	w.settle()
	w.expectStrings(w.do(n, "LRANGE q 0 -1"), "a b c d e f")
}

func TestAWaiterGivenUpOnLeavesTheElement(t *testing.T) {
	for _, wasParked := range []bool{false, true} {
		t.Run(fmt.Sprint("parked=", wasParked), func(t *testing.T) {
			w := newWorld(t)
			n, other := w.nodes[0], w.nodes[1]
			s := w.submit(n, "BLPOP q 1")
			if wasParked {
				w.settle()
				w.result(s)
				w.submit(n, "LLEN other")
			}
			late := n.box.Next()
			s.StopWaiting()
			n.hold()
			w.expectEnding(s, session.Uncertain)
			w.submit(other, "RPUSH q a")
			if outcomes := w.commit(nil, late, other.box.Next()); len(outcomes[0].Served) != 1 {
				t.Fatal("the late batch did not serve its waiter, so this test shows nothing")
			}
			w.settle()
			w.expectStrings(w.do(other, "LRANGE q 0 -1"), "a")
		})
	}
}

func TestADuplicateBatchServesNobody(t *testing.T) {
	w := newWorld(t)
	n, other := w.nodes[0], w.nodes[1]
	s := w.submit(n, "BLPOP q 1")
	batch := n.box.Next()
	n.box.Finish(w.commit(nil, batch)[0])
	w.result(s)
	s.StopWaiting()
	w.expectEnding(s, session.Stopped)
	w.submit(other, "RPUSH q a")
	w.commit(nil, batch, other.box.Next())
	w.settle()
	w.expectStrings(w.do(other, "LRANGE q 0 -1"), "a")
}

func TestStoppingWaitsForTheBatchThatMayServe(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	s := w.park(n, "BLPOP q 1")
	w.submit(n, "RPUSH q a")
	n.box.Next()
	s.StopWaiting()
	w.settle()
	w.expectStrings(w.result(s).Replies, "q a")
}

func TestARestartedNodesOldWaitersTakeNothing(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	w.park(n, "BLPOP q 0")
	w.submit(n, "LLEN q")
	old := n.box.Next()
	n.restart()
	w.submit(n, "RPUSH q a")
	w.commit(nil, n.box.Next())
	w.commit(nil, old)
	w.expectStrings(w.do(n, "LRANGE q 0 -1"), "a")
}

func TestElementsGoToWaitersInOrderHoweverLateTheirNodes(t *testing.T) {
	w := newWorld(t)
	first, second := w.park(w.nodes[0], "BLPOP q 0"), w.park(w.nodes[1], "BLPOP q 0")
	w.do(w.nodes[1], "RPUSH q a")
	third := w.park(w.nodes[2], "BLPOP q 0")
	w.submit(w.nodes[1], "RPUSH q b c")
	w.commit(nil, w.nodes[1].box.Next())
	w.settle()
	w.expectStrings(w.result(first).Replies, "q a")
	w.expectStrings(w.result(second).Replies, "q b")
	w.expectStrings(w.result(third).Replies, "q c")
}

func TestAWaiterThatYieldsOneKeyIsServedFromAnother(t *testing.T) {
	w := newWorld(t)
	older := w.park(w.nodes[0], "BLPOP high 0")
	w.do(w.nodes[1], "RPUSH high h")
	w.do(w.nodes[1], "RPUSH low l")
	younger := w.submit(w.nodes[1], "BLPOP high low 0")
	w.commit(nil, w.nodes[1].box.Next())
	w.settle()
	w.expectStrings(w.result(older).Replies, "high h")
	w.result(younger)
	w.expectStrings(w.result(younger).Replies, "low l")
}

func TestAnAbsentNodesWaitersKeepTheirPlaces(t *testing.T) {
	w := newWorld(t)
	away, live := w.nodes[0], w.nodes[1]
	first, second, third := w.park(away, "BLPOP q 0"), w.park(live, "BLPOP q 0"), w.park(live, "BLPOP q 0")
	w.do(live, "RPUSH q a")
	w.commit([]uint64{away.id})
	w.settle(live)
	w.expectStrings(w.result(second).Replies, "q a")
	w.settle()
	w.do(live, "RPUSH q b")
	w.settle()
	w.expectStrings(w.result(first).Replies, "q b")
	if len(third.Results()) != 0 {
		t.Fatal("the youngest waiter was served")
	}
}

func TestASnapshotThatHidesAnOutcomeMakesItUncertain(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	served, untouched := w.park(n, "BLPOP q 0"), w.park(n, "BLPOP idle 0")
	push, blocked := w.submit(n, "RPUSH q a"), w.submit(n, "BLPOP later 0")
	w.commit(nil, n.box.Next())
	w.install(n)
	w.expectEnding(served, session.Uncertain)
	w.expectEnding(push, session.Uncertain)
	w.expectEnding(blocked, session.Uncertain)
	w.do(n, "RPUSH later b")
	w.do(n, "RPUSH idle c")
	w.expectStrings(w.do(n, "LRANGE later 0 -1"), "b")
	w.expectStrings(w.result(untouched).Replies, "idle c")
}

func TestReadsMayNotPassACommandThatIsStillOnItsWay(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	s := w.submit(n, "RPUSH q a")
	n.box.Next()
	n.hold()
	w.expectEnding(s, session.Uncertain)
	s.Submit(ops("LLEN q"))
	n.hold()
	if w.expectEnding(s, session.NotRun); s.Settled() {
		t.Fatal("a read could overtake the push")
	}
	s.Submit(ops("LLEN q"))
	w.settle()
	if w.expectEnding(s, session.Answered); !s.Settled() {
		t.Fatal("reads stay on the log for ever")
	}
}

func TestBatchesAreCappedInBytes(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	for range 3 {
		w.submit(n, "RPUSH q "+strings.Repeat("x", 1500<<10))
	}
	if batch, _ := entry.DecodeBatch(n.box.Next()); len(batch.Runs) != 1 {
		t.Fatalf("%d large runs in one batch", len(batch.Runs))
	}
	w.settle()
	if got := string(w.do(n, "LLEN q")); got != ":3\r\n" {
		t.Fatalf("length %q", got)
	}
}

func TestLargeRepliesSplitARun(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	w.do(n, "RPUSH q "+strings.Repeat("x", 600<<10))
	s := w.submit(n, "LINDEX q 0", "LINDEX q 0", "DEL q")
	w.settle()
	if got := w.result(s).Done; got != 2 {
		t.Fatalf("%d ops done, want 2", got)
	}
	for _, other := range w.nodes {
		if digest(other.machine) != digest(w.leader) {
			t.Fatal("a node that rendered no replies stopped the run elsewhere")
		}
	}
}

func TestClosingFreesWatches(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	plain, watching := w.submit(n, "LLEN q"), w.submit(n, "WATCH q")
	w.settle()
	if plain.Close(); !n.box.Idle() {
		t.Fatal("closing a connection that holds nothing costs a batch")
	}
	watching.Close()
	if batch, _ := entry.DecodeBatch(n.box.Next()); len(batch.Cancels) != 1 || !batch.Cancels[0].Closed {
		t.Fatalf("cancels %+v", batch.Cancels)
	}
}

func TestLargeCommandsTakeTurnsWithoutHoldingUpSmallOnes(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	large := "RPUSH large " + strings.Repeat("x", 3<<20)
	w.submit(n, large)
	w.submit(n, large)
	last, small := w.submit(n, large), w.submit(n, "LLEN large")
	for range 3 {
		batch := n.box.Next()
		for range outbox.HoldTime / outbox.TickInterval * 2 / 5 {
			n.box.Tick()
		}
		w.commit(nil, batch)
		w.catchUp(n)
	}
	w.settle()
	if got := string(w.result(small).Replies) + string(w.result(last).Replies); got != ":1\r\n:3\r\n" {
		t.Fatalf("replies %q", got)
	}
}

func TestSmallRepliesAreNotCutOffBehindLargeOnes(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	light := w.submit(n, "SET large "+strings.Repeat("x", 8<<20))
	w.settle()
	ops := entry.Ops(nil).Append(entry.Op{Commands: []entry.Command{{Args: [][]byte{[]byte("LLEN"), []byte("q")}}}})
	for range 2 {
		w.result(light)
		for range 5 {
			w.submit(n, "GET large")
		}
		light.Submit(ops)
		w.settle()
	}
	if result := w.result(light); result.Done != 1 {
		t.Fatalf("cut off twice in a row: %+v", result)
	}
}
