package fsm

import (
	"fmt"
	"io"
	"slices"
	"testing"

	"raftlist/fsm/entry"
)

func depths(queues []QueueStats) (shown []string) {
	for _, q := range queues {
		shown = append(shown, fmt.Sprintf("%s %d+%d", q.Name, q.Ready, q.Leased))
	}
	return shown
}

func TestQueuesComeDeepestFirstAndLookingChangesNothing(t *testing.T) {
	m := New()
	m.now = entry.Time{Wall: 1, Cluster: 1}
	for _, line := range []string{"SET text a", "RPUSH short a", "RPUSH long a b c", "RPUSH leased a b", "Q.TAKE 1 leased COUNT 2", "RPUSH mixed a b c d", "Q.TAKE 1 mixed"} {
		runListOp(m, listOp(line))
	}
	before, _ := m.Snapshot().Encode(io.Discard)
	want := []string{"mixed 3+1", "long 3+0", "leased 0+2", "short 1+0"}
	for limit := range 6 {
		if got := depths(m.Queues(limit)); !slices.Equal(got, want[:min(limit, len(want))]) {
			t.Errorf("the deepest %d are %q", limit, got)
		}
	}
	if after, _ := m.Snapshot().Encode(io.Discard); after != before {
		t.Error("the state changed")
	}
}

func machineWithLists(lists int) *Machine {
	m := New()
	for n := range lists {
		runListOp(m, listOp(fmt.Sprintf("RPUSH list%d a", n)))
	}
	return m
}

func TestASurveyOfManyKeysTakesStepsAndMissesNothing(t *testing.T) {
	m := machineWithLists(surveyKeys * 5 / 2)
	var want []string
	for n := range 20 {
		runListOp(m, listOp(fmt.Sprintf("RPUSH deep%02d a b", n)))
		want = append(want, fmt.Sprintf("deep%02d 2+0", n))
	}
	var survey Survey
	for step := 1; step <= 6; step++ {
		queues, finished := survey.Step(m, len(want))
		if finished != (step%3 == 0) || step >= 3 && !slices.Equal(depths(queues), want) {
			t.Errorf("step %d: finished is %v with %q", step, finished, depths(queues))
		}
	}
}

func BenchmarkSurveyStepAmongAMillionLists(b *testing.B) {
	m, survey := machineWithLists(1_000_000), new(Survey)
	for b.Loop() {
		survey.Step(m, 100)
	}
}
