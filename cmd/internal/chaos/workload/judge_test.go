package workload

import (
	"testing"

	"raftlist/cmd/internal/chaos/check"
)

func TestARunWithFewAnswersIsNoPass(t *testing.T) {
	if _, err := judge(t.Context(), nil, nil); err == nil {
		t.Error("an empty run passed")
	}
}

func TestAViolationStandsInARunWithFewAnswers(t *testing.T) {
	verdict, err := judge(t.Context(), nil, []check.FedList{{Lengths: []int{0, 0, 0}}})
	if err != nil || len(verdict.Checks[3].Violations) != 1 {
		t.Errorf("got %v, %v", verdict, err)
	}
}

func TestOnlyANodeThatKeptItsMemoryOwesAPutBack(t *testing.T) {
	installed := func(answer bool) Env { return Env{InstalledSnapshot: func(int) bool { return answer }} }
	now := []string{"same"}
	if (result{runID: "same"}).mayLose(installed(false), now) {
		t.Error("a living node was excused")
	}
	for name, excused := range map[string]bool{
		"connection ended": result{runID: "same", hungUp: true}.mayLose(installed(false), now),
		"restart":          result{runID: "older"}.mayLose(installed(false), now),
		"snapshot":         result{runID: "same"}.mayLose(installed(true), now),
	} {
		if !excused {
			t.Errorf("%s: not excused", name)
		}
	}
}

func TestAViolationIsLaidToItsPatternAlone(t *testing.T) {
	verdict, _ := judgeQueues([]audit{{Name: "pop", Lost: 3}, {Name: "lease", Overlaps: []string{"twice"}}})
	if verdict.Patterns[0].Violated || !verdict.Patterns[1].Violated || verdict.Checks[1].Violations[0] != "lease: twice" {
		t.Errorf("got %+v", verdict)
	}
}
