package outbox_test

import (
	"testing"

	"raftlist/transport/resp/session"
)

func TestPopsLearntOfThroughASnapshotArePutBack(t *testing.T) {
	w := newWorld(t)
	cutOff, other := w.nodes[0], w.nodes[1]
	w.do(other, "RPUSH jobs a b c d e")
	w.do(other, "ZADD sorted 1 first 2 second")
	w.do(cutOff, "LPOP jobs") // An earlier batch's pop was delivered, and stays done.
	waiter := w.park(cutOff, "BLPOP later 0")
	w.do(other, "RPUSH later x y")

	popper := w.submit(cutOff, "LPOP jobs", "RPOP jobs", "LPOP jobs 1", "LPOP none", "ZPOPMIN sorted")
	w.commit(nil, cutOff.outgoing())
	// This node rendered no reply to those pops, and must have the leader's state all the same.
	if w.catchUp(other); digest(other.machine) != digest(w.leader) {
		t.Fatal("the nodes differ")
	}
	if w.install(cutOff); digest(cutOff.machine) != digest(w.leader) {
		t.Fatal("the restored state differs")
	}
	w.expectEnding(popper, session.Uncertain)
	w.expectEnding(waiter, session.Uncertain)
	w.settle()
	w.expectStrings(w.do(other, "LRANGE jobs 0 -1"), "b c d e")
	w.expectStrings(w.do(other, "LRANGE later 0 -1"), "x y")
	w.expectStrings(w.do(other, "ZRANGE sorted 0 -1"), "first second")
}

func TestTheLeadersAnswerCanOvertakeAnInstall(t *testing.T) {
	w := newWorld(t)
	n := w.nodes[0]
	w.do(n, "RPUSH jobs a b")
	popper := w.submit(n, "LPOP jobs")
	answer := w.commit(nil, n.outgoing())[0]
	endBatch := n.box.Restoring(w.leader)
	n.box.Finish(answer)
	next := w.submit(n, "LRANGE jobs 0 -1")
	n.outgoing()
	endBatch()
	w.expectStrings(w.result(popper).Replies, "a")
	w.settle()
	w.expectStrings(w.result(next).Replies, "b")
	w.expectStrings(w.do(n, "LRANGE jobs 0 -1"), "b")
}
