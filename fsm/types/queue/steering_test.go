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
	"raftlist/fsm/keyspace"
	"raftlist/fsm/reply"
	"raftlist/fsm/types/queue"
)

func (r *queueRig) stats(name string) queue.Stats {
	return r.m.Queues().Stats(keyspace.Key{Name: name})
}

func (r *queueRig) jobs(name string, state queue.JobState) []queue.Job {
	return r.m.Queues().Jobs(keyspace.Key{Name: name}, state, 0, 10_000, 100).Jobs
}

func (r *queueRig) strings(line string) (texts []string) {
	for _, text := range reply.Strings(r.do(line)) {
		texts = append(texts, string(text))
	}
	return texts
}

// pass moves both clocks.
func (r *queueRig) pass(millis int64) {
	r.now.Wall += millis
	r.advance(millis)
}

func (r *queueRig) restart() {
	var saved bytes.Buffer
	_, err := r.m.Snapshot().Encode(&saved)
	if err == nil {
		r.m, err = fsm.Restore(&saved, nil, nil)
	}
	if err != nil {
		r.t.Fatal(err)
	}
}

func TestAgeAndFlowFollowEveryWayInAndOut(t *testing.T) {
	r, random := newQueueRig(t), rand.New(rand.NewPCG(1, 0))
	r.do("Q.POLICY SET * max-deliveries 0")
	r.do("Q.POLICY SET b reclaim-after 3000")
	lines := []string{
		"LPUSH a %d", "RPUSH a %d", "RPUSH a %d twin", "LINSERT a BEFORE twin %d", "Q.PUSH a %d DELAY 1500 LEFT", "LPOP a", "RPOP a", "LTRIM a 1 -1",
		"LREM a -2 twin", "LREM a 0 twin", "LMOVE a b LEFT RIGHT", "LPOP b", "Q.TAKE 1 a COUNT 2 LEASE 2000", "Q.TAKE 1 a RIGHT LEASE 900",
	}
	// An element has entered at the first look that finds it. Looks follow each change, so none can leave and return unseen.
	entered, popped := map[string]int64{}, int64(0)
	look := func(after string) {
		present, s := map[string]int64{}, r.stats("a")
		for _, job := range r.jobs("a", queue.ReadyJobs) {
			if name := string(job.Payload); name != "twin" {
				since, seen := entered[name]
				if !seen {
					since = r.now.Wall
				}
				age := r.now.Wall - since
				if present[name] = since; job.AgeMillis < age || job.AgeMillis >= age+max(1000, age/100) || job.AgeMillis > s.OldestMillis {
					t.Fatalf("after %s: %s is %d ms old, not %d, and the oldest %d", after, name, age, job.AgeMillis, s.OldestMillis)
				}
			}
		}
		if s.Popped < popped || s.Pushed-s.Popped != int64(s.Ready) {
			t.Fatalf("after %s and %d popped: %+v", after, popped, s)
		}
		entered, popped = present, s.Popped
	}
	for n := range 1000 {
		line := strings.Replace(lines[random.IntN(len(lines))], "%d", fmt.Sprint(n), 1)
		replied := r.do(line)
		if look(line); random.IntN(5) == 0 {
			r.putBack(line, replied)
			look("putting back " + line)
		}
		if r.pass(random.Int64N(800)); n%100 == 0 {
			r.restart()
		}
		look("a while")
	}
}

func TestRemovingManyEqualsKeepsTheOthersAges(t *testing.T) {
	r := newQueueRig(t)
	for range 5 {
		r.do("RPUSH q kept" + strings.Repeat(" twin", 50))
		r.pass(2000)
	}
	r.expect("LREM q -1000 twin", ":250\r\n")
	var ages []int64
	for _, job := range r.jobs("q", queue.ReadyJobs) {
		ages = append(ages, job.AgeMillis)
	}
	if want := []int64{10_000, 8000, 6000, 4000, 2000}; !slices.Equal(ages, want) {
		t.Errorf("the ages are %v, not %v", ages, want)
	}
}

func TestListsFromBeforeTheUpgradeAgeFromIt(t *testing.T) {
	r := newQueueRig(t)
	old := entry.Batch{ID: entry.BatchID{Node: 1, Boot: 1, Seq: 1}, Runs: []entry.Run{{Ops: entry.Ops(nil).Append(opOf("RPUSH q a b c")).Append(opOf("LPOP q"))}}}
	r.m.Apply(1, entry.Entry{Version: 1, Time: r.now, Batches: []entry.Batch{old}}, func(entry.BatchID) bool { return true })
	digest := r.m.Snapshot().DataDigest()
	r.pass(50_000)
	r.pass(3000)
	if r.m.Snapshot().DataDigest() != digest {
		t.Error("the upgrade changed the data digest")
	}
	r.restart()
	r.do("RPUSH q d")
	r.pass(2000)
	if s := r.stats("q"); s.OldestMillis != 5000 || s.Pushed != 3 || s.Popped != 0 {
		t.Errorf("5 s after the upgrade: %+v", s)
	}
	r.do("LPOP q 2")
	later := r.m.Queues().At(entry.Time{Wall: r.now.Wall + 500})
	if s := later.Stats(keyspace.Key{Name: "q"}); s.OldestMillis != 2500 || s.Popped != 2 {
		t.Errorf("with only the later element left: %+v", s)
	}
}

func TestAPausedQueueAsksForNoEntries(t *testing.T) {
	r := newQueueRig(t)
	r.on(2, 1, "BLPOP q 0")
	r.on(3, 1, "BLPOP q 0")
	r.do("RPUSH q a b")
	r.do("Q.PAUSE q")
	if r.restart(); len(r.m.Awaited()) > 0 || r.m.NextTimers() != fsm.New().NextTimers() {
		t.Fatalf("awaiting %v, with timers at %+v", r.m.Awaited(), r.m.NextTimers())
	}
	if served := r.apply(nil, entry.Batch{ID: entry.BatchID{Node: 2}})[0].Served; len(served) > 0 {
		t.Fatalf("served %+v", served)
	}
	if r.do("Q.RESUME q"); len(r.m.Awaited()) != 2 {
		t.Fatalf("after resuming, awaiting %v", r.m.Awaited())
	}
	outcomes := r.apply(nil, entry.Batch{ID: entry.BatchID{Node: 3}}, entry.Batch{ID: entry.BatchID{Node: 2}})
	for i, want := range []string{"b\r\n", "a\r\n"} {
		if served := outcomes[i].Served; len(served) != 1 || !strings.HasSuffix(string(served[0].Reply), want) {
			t.Errorf("served %+v, not %q", served, want)
		}
	}
}

func TestBackoffDoublesWithJitterUpToItsLimit(t *testing.T) {
	r := newQueueRig(t)
	r.do("Q.POLICY SET q backoff 1000 backoff-max 6000")
	r.do("RPUSH q" + strings.Repeat(" x", 30))
	r.putBack("Q.TAKE 1 q", r.do("Q.TAKE 1 q"))
	r.expect("LLEN q", ":30\r\n")
	for _, want := range [][2]int64{{1000, 1250}, {2000, 2500}, {4000, 5000}, {4800, 6000}, {4800, 6000}} {
		for lease := range slices.Chunk(r.strings("Q.TAKE 1 q COUNT 30"), 3) {
			r.do("Q.NACK q " + lease[1])
		}
		jobs := r.jobs("q", queue.DelayedJobs)
		if least, most := jobs[0].MillisLeft, jobs[29].MillisLeft; least < want[0] || most > want[1] || most-least < want[0]/10 {
			t.Errorf("the delays are from %d to %d ms, not spread over %v", least, most, want)
		}
		r.pass(want[1] + 1)
	}
}

func TestReplyListsNeitherFillMemoryNorHideABusyQueue(t *testing.T) {
	const limit = 1 << 20
	r := newQueueRig(t)
	r.do(fmt.Sprint(fsm.SetMaxMemory, " ", limit))
	for n := range 3000 {
		name := fmt.Sprint("reply:", n)
		if n%100 == 0 {
			name = "busy"
		}
		r.do("RPUSH " + name + " x")
		if r.do("LPOP " + name); r.m.UsedBytes() == 0 || r.m.UsedBytes() > limit/30 {
			t.Fatalf("after %d lists, %d bytes are charged", n, r.m.UsedBytes())
		}
	}
	var rows []string
	r.m.Queues().Scan(0, 0, 10_000, func(s queue.Stats) { rows = append(rows, fmt.Sprint(s.Name, " ", s.Pushed)) }, nil)
	deepest, _ := new(queue.Survey).Step(r.m.Queues(), 10)
	if !slices.Equal(rows, []string{"busy 30"}) || len(deepest) != 1 || r.m.NextTimers() != fsm.New().NextTimers() {
		t.Errorf("the rows are %q and %v, with timers at %+v", rows, deepest, r.m.NextTimers())
	}
	r.pass(15 * 60_000)
	if r.pass(15 * 60_000); r.m.UsedBytes() != 0 {
		t.Errorf("%d bytes stay charged", r.m.UsedBytes())
	}
}

func TestAScanMissesNoQueueThatMovesBetweenListAndLease(t *testing.T) {
	const queues = 60
	r, random := newQueueRig(t), rand.New(rand.NewPCG(1, 0))
	for n := range queues {
		r.do(fmt.Sprint("RPUSH q", n, " x"))
		r.do(fmt.Sprint("SET text", n, " x"))
	}
	shuffle := func() {
		r.advance(2)
		for _, n := range random.Perm(queues)[:queues/2] {
			r.do(fmt.Sprint("Q.TAKE 1 q", n, " LEASE 1"))
		}
	}
	var names, viewed []string
	for cursor := "0"; len(names) == 0 || cursor != "0"; shuffle() {
		page := r.strings("Q.SCAN " + cursor + " COUNT 7")
		cursor, names = page[0], append(names, page[1:]...)
	}
	for cursor := uint64(0); len(viewed) == 0 || cursor != 0; shuffle() {
		cursor = r.m.Queues().Scan(0, cursor, 7, func(s queue.Stats) { viewed = append(viewed, s.Name) }, nil)
	}
	slices.Sort(names)
	if slices.Sort(viewed); !slices.Equal(names, viewed) || len(names) != queues || len(slices.Compact(names)) != queues {
		t.Errorf("found %q and %q", names, viewed)
	}
}

func TestALetterWithNoTagIsFoundWhereItHasMovedButNeverMistaken(t *testing.T) {
	r := newQueueRig(t)
	r.do("RPUSH q:dead a b twin twin c")
	letters := r.jobs("q", queue.DeadJobs)
	r.expect("Q.DISCARD q "+letters[2].Handle, ":1\r\n")
	r.expect("Q.DISCARD q "+letters[2].Handle, ":0\r\n")
	r.do("LPOP q:dead")
	r.expect("Q.RETRY q "+letters[4].Handle+" "+letters[1].Handle, ":2\r\n")
	r.do("RPUSH q:dead c")
	r.expect("Q.RETRY q "+letters[4].Handle+" "+letters[0].Handle, ":0\r\n")
	if ready, dead := r.strings("LRANGE q 0 -1"), r.strings("LRANGE q:dead 0 -1"); fmt.Sprint(ready, dead) != "[b c] [twin c]" {
		t.Errorf("%q are ready and %q dead", ready, dead)
	}

	r.do("Q.POLICY SET * dead-letter failed")
	r.do("RPUSH failed stray")
	stray := r.jobs("q", queue.DeadJobs)[0]
	r.expect("Q.RETRY q "+stray.Handle, "then use Q.DISCARD\r\n")
	if s := r.stats("q"); stray.QueueKnown || s.DeadUnknown != 1 || s.LikelyDead() != 0 {
		t.Errorf("%+v counts as %+v", stray, s)
	}
	r.expect("Q.DISCARD q "+stray.Handle, ":1\r\n")
}

func TestASweepTakesOnlyTheQueuesOwnEarlierLetters(t *testing.T) {
	r := newQueueRig(t)
	r.do("Q.POLICY SET * dead-letter failed max-deliveries 1 lease 1")
	fail := func(name string, count int) {
		r.do("RPUSH " + name + strings.Repeat(" x", count))
		r.do(fmt.Sprint("Q.TAKE 1 ", name, " COUNT ", count))
		r.advance(2)
	}
	for range 4 {
		fail("other", 5)
		fail("q", 600)
	}
	calls := 0
	for cursor := "0"; calls == 0 || cursor != "0"; calls++ {
		cursor = r.strings("Q.DISCARDALL q " + cursor)[0]
		r.do("LPOP failed")
		fail("q", 1)
	}
	if q, other := r.stats("q"), r.stats("other"); calls != 3 || q.Dead != 3 || other.Dead != 17 || r.stats("failed").Ready != 20 {
		t.Errorf("%d calls left %+v and %+v", calls, q, other)
	}
	if r.restart(); r.m.NextTimers() != fsm.New().NextTimers() {
		t.Errorf("dead letters ask for an entry at %+v", r.m.NextTimers())
	}
}

func TestASurveyShowsAnOldQueueAmongDeeperOnes(t *testing.T) {
	r, survey := newQueueRig(t), new(queue.Survey)
	r.do("RPUSH old:dead x")
	r.pass(1000)
	r.do("RPUSH old x")
	r.pass(120_000)
	r.do("RPUSH deep x y")
	survey.Step(r.m.Queues(), 1)
	if shown := survey.Failing(r.m.Queues()); len(shown) != 1 || shown[0].Name != "old" || shown[0].OldestMillis != 120_000 {
		t.Errorf("beside the deepest: %+v", shown)
	}
}

func TestAViewPagesJobsAndExplainsPolicies(t *testing.T) {
	r, key := newQueueRig(t), keyspace.Key{Name: "q"}
	r.do("Q.POLICY SET * lease 700")
	r.do("RPUSH q first second third" + strings.Repeat(" "+strings.Repeat("x", 2<<20), 3))
	r.do("Q.TAKE 1 q COUNT 2")
	r.do("Q.PAUSE q")
	r.do("Q.PAUSE empty[1]")
	r.on(2, 1, "BLPOP awaited q 0")
	v := r.m.Queues()
	if page := v.Jobs(key, queue.LeasedJobs, 1, 5, 3); fmt.Sprintf("%d %s", page.Total, page.Jobs[0].Payload) != "2 sec" || page.Jobs[0].Bytes != 6 || page.Jobs[0].MillisLeft != 700 {
		t.Errorf("the second lease is %+v", page)
	}
	if page := v.Jobs(key, queue.ReadyJobs, 0, 5, 3); page.Total != 4 || len(page.Jobs) != 3 {
		t.Errorf("a page of large jobs is %+v", page)
	}
	policy := v.Policy(key)
	if policy[0] != (queue.Setting{Name: "lease", Value: "700", From: "*"}) || policy[1].From != "" || policy[9] != (queue.Setting{Name: "paused", Value: "1", From: "q"}) {
		t.Errorf("the policy is %+v", policy)
	}
	var waited []string
	if v.Waited(10, func(s queue.Stats) { waited = append(waited, s.Name) }); fmt.Sprint(waited) != "[awaited empty[1]]" {
		t.Errorf("the queues without elements are %q", waited)
	}
}

func BenchmarkScanOf100000Queues(b *testing.B) {
	r := rigWithLists(b, 100_000)
	for b.Loop() {
		for cursor, first := uint64(0), true; first || cursor != 0; first = false {
			cursor = r.m.Queues().Scan(0, cursor, 1000, func(queue.Stats) {}, nil)
		}
	}
}
