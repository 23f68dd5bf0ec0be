package queue_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/quota"
	"raftlist/fsm/reply"
	"raftlist/fsm/types/queue"
)

// timersPerEntry is how many timers the machine fires in an entry that sets none.
const timersPerEntry = 1000

// queueRig drives a machine of three nodes, an entry at a time.
type queueRig struct {
	t     testing.TB
	m     *fsm.Machine
	now   entry.Time
	boots [4]uint64
}

func newQueueRig(t testing.TB) *queueRig {
	r := &queueRig{t: t, m: fsm.New(), now: entry.Time{Wall: 1, Cluster: 1}}
	r.m.SetMembers(0, []uint64{1, 2, 3})
	return r
}

func (r *queueRig) apply(absent []uint64, batches ...entry.Batch) []entry.Outcome {
	for i := range batches {
		id := &batches[i].ID
		id.Boot, id.Seq = r.boots[id.Node]+1, r.m.Index()+1
	}
	return r.m.Apply(r.m.Index()+1, entry.Entry{Version: entry.Newest, Time: r.now, Absent: absent, Batches: batches}, func(entry.BatchID) bool { return true })
}

func opOf(line string) entry.Op {
	return entry.Op{Commands: []entry.Command{{Args: bytes.Fields([]byte(line))}}}
}

func (r *queueRig) on(node, conn uint64, line string) entry.RunOutcome {
	return r.apply(nil, entry.Batch{ID: entry.BatchID{Node: node}, Runs: []entry.Run{{Conn: conn, Ops: entry.Ops(nil).Append(opOf(line))}}})[0].Runs[0]
}

func (r *queueRig) do(line string) []byte { return r.on(1, 1, line).Replies }

func (r *queueRig) advance(millis int64) {
	r.now.Cluster += millis
	r.apply(nil)
}

func (r *queueRig) putBack(line string, replied []byte) {
	r.apply(nil, entry.Batch{ID: entry.BatchID{Node: 1}, PutBacks: slices.Concat(fsm.PutBacks(opOf(line), replied)...)})
}

func (r *queueRig) expect(line, want string) {
	r.t.Helper()
	if got := r.do(line); !strings.HasSuffix(string(got), want) {
		r.t.Fatalf("%s: got %q, want it to end in %q", line, got, want)
	}
}

func TestEveryElementIsInExactlyOnePlace(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := &queueWalk{queueRig: newQueueRig(t), Rand: rand.New(rand.NewPCG(seed, 2)), finished: map[string]bool{}, elements: map[string]string{}}
			w.do("Q.POLICY SET * max-deliveries 3 lease 40 max-length 12 dedup-window 100")
			w.do("Q.POLICY SET doing reclaim-after 30")
			for range 400 {
				w.step()
				w.check()
			}
			w.drain()
		})
	}
}

// queueWalk is random work on two queues. finished has every accepted element, and whether a consumer is done with it.
type queueWalk struct {
	*queueRig
	*rand.Rand
	finished map[string]bool
	receipts []string
	elements map[string]string
}

func (w *queueWalk) oneOf(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w *queueWalk) step() {
	key, end, node := w.oneOf("a", "b"), w.oneOf("LEFT", "RIGHT"), 1+w.Uint64N(3)
	switch roll := w.IntN(100); {
	case roll < 25:
		element := fmt.Sprint("e", len(w.finished))
		if string(w.do(fmt.Sprintf("Q.PUSH %s %s %s DEDUP %d DELAY %d", key, element, end, w.IntN(30), w.IntN(2)*w.IntN(50)))) == ":1\r\n" {
			w.finished[element] = false
		}
	case roll < 45:
		w.take(node, fmt.Sprintf("Q.TAKE 2 %s %s COUNT %d %s %s", key, w.oneOf("a", "b", "doing"), 1+w.IntN(3), end, w.oneOf("", "TIED")))
	case roll < 65 && len(w.receipts) > 0:
		w.settle(w.receipts[max(len(w.receipts)-1-w.IntN(6), 0)])
	case roll < 75:
		w.do(w.oneOf("LMOVE "+key+" doing "+end+" LEFT", "LMOVEM "+key+" doing LEFT "+end+" COUNT 3 BULK", "LMOVE "+key+":dead "+key+" LEFT RIGHT", "LMOVE doing doing LEFT RIGHT"))
	case roll < 80:
		for _, element := range reply.Strings(w.do("RPOP " + w.oneOf("doing", key))) {
			w.finished[string(element)] = true
		}
	case roll < 84:
		w.toggleWrongType(w.oneOf(key, key+":dead"))
	case roll < 87:
		w.boots[node] += w.Uint64N(2)
		w.apply([]uint64{node%3 + 1}, entry.Batch{ID: entry.BatchID{Node: node}, Cancels: []entry.Cancel{{Conn: 1, Closed: true}}})
	case roll < 90:
		w.restart()
	default:
		w.advance(w.Int64N(40) + w.Int64N(10)/9*1000)
	}
}

func (w *queueWalk) take(node uint64, line string) {
	replied := w.on(node, 1, line).Replies
	for lease := range slices.Chunk(reply.Strings(replied), 3) {
		receipt := string(lease[0]) + " " + string(lease[1])
		w.receipts, w.elements[receipt] = append(w.receipts, receipt), string(lease[2])
	}
	if w.IntN(8) == 0 {
		w.putBack(line, replied)
	}
}

func (w *queueWalk) settle(receipt string) {
	line := w.oneOf("Q.ACK %s", "Q.ACK %s", "Q.NACK %s", "Q.NACK %s DELAY 20", "Q.EXTEND %s 50")
	if string(w.do(fmt.Sprintf(line, receipt))) == ":1\r\n" && line == "Q.ACK %s" {
		if w.finished[w.elements[receipt]] {
			w.t.Fatalf("%s was finished twice", w.elements[receipt])
		}
		w.finished[w.elements[receipt]] = true
	}
}

// toggleWrongType renames a string away, since deleting it would drop the key's live leases.
func (w *queueWalk) toggleWrongType(key string) {
	if string(w.do("TYPE "+key)) == "+string\r\n" {
		w.do("RENAME " + key + " spare")
	} else if w.IntN(3) == 0 {
		w.do("SETNX " + key + " text")
	}
}

func (w *queueWalk) check() {
	places, err := w.m.Queues().Places()
	if err != nil {
		w.t.Fatal(err)
	}
	for element, finished := range w.finished {
		if n := places[element]; finished && n != 0 || !finished && n != 1 {
			w.t.Fatalf("%s (finished: %v) is in %d places", element, finished, n)
		}
		delete(places, element)
	}
	if len(places) > 0 {
		w.t.Fatalf("refused elements were stored: %v", places)
	}
}

// drain checks that in the end every element is back in a list, and that nothing stays charged.
func (w *queueWalk) drain() {
	for _, key := range []string{"a", "b", "a:dead", "b:dead"} {
		if string(w.do("TYPE "+key)) == "+string\r\n" {
			w.do("RENAME " + key + " spare")
		}
	}
	w.advance(5000)
	w.check()
	if next := w.m.NextTimers(); next != fsm.New().NextTimers() || w.m.Queues().TiedLeases() > 0 {
		w.t.Fatalf("timers %+v and %d tied leases remain", next, w.m.Queues().TiedLeases())
	}
	for _, line := range []string{"DEL a b doing a:dead b:dead doing:dead spare", "Q.POLICY DEL *", "Q.POLICY DEL doing"} {
		w.do(line)
	}
	if used := w.m.UsedBytes(); used != 0 {
		w.t.Fatalf("%d bytes stay charged", used)
	}
}

func TestATakeThatReachedNobodyCountsNoDelivery(t *testing.T) {
	r := newQueueRig(t)
	r.do("Q.POLICY SET q max-deliveries 1")
	r.do("RPUSH q a b c")
	r.putBack("Q.TAKE 1 q COUNT 2", r.do("Q.TAKE 1 q COUNT 2"))
	r.expect("Q.TAKE 1 q", "a\r\n:1\r\n")
	r.expect("Q.TAKE 1 q", "b\r\n:1\r\n")
}

func TestTiedLeasesOutlastAShortAbsenceOnly(t *testing.T) {
	r := newQueueRig(t)
	r.do("RPUSH q a")
	if !r.on(2, 1, "Q.TAKE 1 q TIED").Holds || !slices.Equal(r.m.Relied(), []uint64{2}) {
		t.Fatal("neither the node nor the leader would report the owner's end")
	}
	r.apply([]uint64{2})
	r.advance(queue.TiedGraceMillis)
	r.on(2, 2, "LLEN q")
	r.advance(2 * queue.TiedGraceMillis)
	r.expect("LLEN q", ":0\r\n")
	r.apply([]uint64{2})
	r.advance(queue.TiedGraceMillis + 1)
	r.expect("LLEN q", ":1\r\n")
}

func TestATakeWithoutBlockLetsOlderWaitersGoFirst(t *testing.T) {
	for pushed, want := range map[string]string{"a": "*0\r\n", "a b": "b\r\n:1\r\n"} {
		r := newQueueRig(t)
		r.on(2, 1, "BLPOP q 0")
		r.do("RPUSH q " + pushed)
		if !r.on(1, 1, "Q.TAKE 1 q").Parked {
			t.Fatal("the take jumped the line")
		}
		r.on(2, 2, "LLEN other")
		if awaited := r.m.Awaited(); len(awaited) != 1 || awaited[0].Node != 1 {
			t.Fatalf("awaiting %v", awaited)
		}
		served := r.apply(nil, entry.Batch{ID: entry.BatchID{Node: 1}})[0].Served
		if len(served) != 1 || !strings.HasSuffix(string(served[0].Reply), want) {
			t.Fatalf("after %s: served %+v", pushed, served)
		}
	}
}

func TestTimersKeepUpWithTheCommandsThatSetThem(t *testing.T) {
	r := newQueueRig(t)
	r.do("Q.POLICY SET q dedup-window 10")
	for round := range 5 {
		r.now = entry.Time{Wall: r.now.Wall + 20, Cluster: r.now.Cluster + 20}
		var ops entry.Ops
		for i := range 3 * timersPerEntry {
			ops = ops.Append(opOf(fmt.Sprintf("Q.PUSH q x DEDUP %d.%d", round, i))).Append(opOf(fmt.Sprintf("SET k%d.%d v PX 10", round, i)))
		}
		r.apply(nil, entry.Batch{ID: entry.BatchID{Node: 1}, Runs: []entry.Run{{Ops: ops}}})
		if next := r.m.NextTimers(); next.Wall <= r.now.Wall || next.Cluster <= r.now.Cluster {
			t.Fatalf("at %+v timers are still due at %+v", r.now, next)
		}
	}
}

func TestTimerWorkIsSpreadOverEntries(t *testing.T) {
	r := newQueueRig(t)
	var elements []string
	for i := range 2500 {
		elements = append(elements, fmt.Sprint("e", i))
	}
	r.do("RPUSH q " + strings.Join(elements, " "))
	want := r.do("LRANGE q 0 -1")
	r.do("Q.TAKE 1 q COUNT 2500 LEASE 10")
	r.advance(11)
	if ready := r.m.Queues().Ready("q"); ready != timersPerEntry || r.m.NextTimers().Cluster > r.now.Cluster {
		t.Fatalf("one entry returned %d, and the next is wanted at %d", ready, r.m.NextTimers().Cluster)
	}
	r.advance(0)
	r.expect("LRANGE q 0 -1", string(want))
}

func TestEndingManyTiedLeasesIsSpreadOverEntriesAndSparesLaterOnes(t *testing.T) {
	r := newQueueRig(t)
	r.do("RPUSH q" + strings.Repeat(" x", 2501))
	r.on(2, 1, "Q.TAKE 1 q COUNT 2500 TIED")
	r.boots[2]++
	r.on(2, 1, "Q.TAKE 1 q TIED")
	if leased := r.m.Queues().TiedLeases(); leased < 2500-timersPerEntry || r.m.NextTimers().Cluster > r.now.Cluster {
		t.Fatalf("one entry left %d leases, and the next is wanted at %d", leased, r.m.NextTimers().Cluster)
	}
	r.advance(0)
	r.expect("LLEN q", ":2500\r\n")
}

func TestWallClockStepsEndNoLease(t *testing.T) {
	r := newQueueRig(t)
	r.do("RPUSH q a")
	r.do("Q.TAKE 1 q LEASE 100")
	r.now.Wall += 3_600_000
	r.expect("LLEN q", ":0\r\n")
	r.now.Wall = 1
	r.advance(101)
	r.expect("LLEN q", ":1\r\n")
}

func TestHoldsCountTowardTheMemoryLimit(t *testing.T) {
	r := newQueueRig(t)
	element := strings.Repeat("x", 40_000)
	r.do(fsm.SetMaxMemory + " 100000")
	r.do("Q.PUSH q " + element + " DELAY 1000")
	r.do("Q.PUSH q " + element)
	r.expect("Q.TAKE 1 q", ":1\r\n")
	r.expect("Q.PUSH q "+element, quota.ErrOutOfMemory+"\r\n")
	r.expect("Q.ACK q 0000000000000000-2", ":1\r\n")
	r.expect("Q.PUSH q "+element, ":1\r\n")
}

func TestKeysUsedOnceDoNotFillMemoryWithTotals(t *testing.T) {
	r := newQueueRig(t)
	for i := range queue.MaxIdleQueues + 50 {
		r.do(fmt.Sprintf("RPUSH k%d x", i))
		r.do(fmt.Sprintf("Q.TAKE 1 k%d", i))
		r.expect(fmt.Sprintf("Q.ACK k%d 0000000000000000-%d", i, i+1), ":1\r\n")
	}
	if kept := r.m.Queues().States(); kept != queue.MaxIdleQueues {
		t.Fatalf("%d queues are kept", kept)
	}
}
