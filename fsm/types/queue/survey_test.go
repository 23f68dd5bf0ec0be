package queue_test

import (
	"fmt"
	"io"
	"slices"
	"testing"

	"raftlist/fsm/types/queue"
)

func depths(queues []queue.Stats) (shown []string) {
	for _, q := range queues {
		shown = append(shown, fmt.Sprintf("%s %d+%d", q.Name, q.Ready, q.Leased))
	}
	return shown
}

func TestQueuesComeDeepestFirstAndLookingChangesNothing(t *testing.T) {
	r := newQueueRig(t)
	m := r.m
	for _, line := range []string{"SET text a", "RPUSH short a", "RPUSH long a b c", "RPUSH leased a b", "Q.TAKE 1 leased COUNT 2", "RPUSH mixed a b c d", "Q.TAKE 1 mixed"} {
		r.do(line)
	}
	before, _ := m.Snapshot().Encode(io.Discard)
	want := []string{"mixed 3+1", "long 3+0", "leased 0+2", "short 1+0"}
	for limit := range 6 {
		deepest, _ := new(queue.Survey).Step(m.Queues(), limit)
		if got := depths(deepest); !slices.Equal(got, want[:min(limit, len(want))]) {
			t.Errorf("the deepest %d are %q", limit, got)
		}
	}
	if after, _ := m.Snapshot().Encode(io.Discard); after != before {
		t.Error("the state changed")
	}
}

func rigWithLists(t testing.TB, lists int) *queueRig {
	r := newQueueRig(t)
	for n := range lists {
		r.do(fmt.Sprintf("RPUSH list%d a", n))
	}
	return r
}

func TestASurveyOfManyKeysTakesStepsAndMissesNothing(t *testing.T) {
	r := rigWithLists(t, queue.SurveyKeys*5/2)
	var want []string
	for n := range 20 {
		r.do(fmt.Sprintf("RPUSH deep%02d a b", n))
		want = append(want, fmt.Sprintf("deep%02d 2+0", n))
	}
	var survey queue.Survey
	for step := 1; step <= 6; step++ {
		queues, finished := survey.Step(r.m.Queues(), len(want))
		if finished != (step%3 == 0) || step >= 3 && !slices.Equal(depths(queues), want) {
			t.Errorf("step %d: finished is %v with %q", step, finished, depths(queues))
		}
	}
}

func BenchmarkSurveyStepAmongAMillionLists(b *testing.B) {
	r, survey := rigWithLists(b, 1_000_000), new(queue.Survey)
	for b.Loop() {
		survey.Step(r.m.Queues(), 100)
	}
}
