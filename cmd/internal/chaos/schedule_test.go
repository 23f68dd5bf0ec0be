package chaos

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func written(steps []step) (lines []string) {
	for _, step := range steps {
		lines = append(lines, fmt.Sprint(step.fault.name, step.calm, step.hold, step.seed))
	}
	return lines
}

func TestASeedGivesOneSchedule(t *testing.T) {
	for i, scenario := range Scenarios() {
		if len(scenario.faults) == 0 && scenario.plan == nil {
			continue
		}
		first := written(scenario.schedule(7, time.Minute))
		if again := written(Scenarios()[i].schedule(7, time.Minute)); !slices.Equal(first, again) {
			t.Errorf("%s: one seed gave %v and %v", scenario.Name, first, again)
		}
		if slices.Equal(first, written(scenario.schedule(8, time.Minute))) {
			t.Errorf("%s: two seeds gave one schedule", scenario.Name)
		}
		if short := written(scenario.schedule(7, 10*time.Second)); !slices.Equal(short, first[:len(short)]) {
			t.Errorf("%s: a longer schedule does not start with the shorter", scenario.Name)
		}
	}
}

func TestEvenTheShortestRunOutlastsTheHoldTime(t *testing.T) {
	for seed := range uint64(100) {
		if steps := Scenarios()[0].schedule(seed, time.Millisecond); len(steps) != 1 || steps[0].hold <= 2*time.Second {
			t.Fatalf("seed %d gave %v", seed, written(steps))
		}
	}
}

func TestTheMixDealsEveryFaultBeforeRepeatingOne(t *testing.T) {
	mix := Scenarios()[0]
	dealt := map[string]bool{}
	for _, step := range mix.schedule(1, 2*time.Minute)[:len(mix.faults)] {
		dealt[step.fault.name] = true
	}
	if len(dealt) != len(mix.faults) {
		t.Errorf("dealt %d of %d faults", len(dealt), len(mix.faults))
	}
}

func TestFind(t *testing.T) {
	if found, err := Find(nil, false); err != nil || len(found) != 1 || found[0].Name != "mix" {
		t.Errorf("no name: %v, %v", found, err)
	}
	if found, err := Find([]string{"Kill_Leader,", "ALL"}, true); err != nil || len(found) != 1+len(Scenarios()) || found[0].Name != "kill-leader" {
		t.Errorf("loosely typed names: %v, %v", found, err)
	}
	if found, err := Find([]string{"all"}, false); err != nil || len(found) != len(Scenarios())-1 {
		t.Errorf("all without an old binary: %v, %v", found, err)
	}
	if _, err := Find([]string{"flood"}, true); err == nil || !strings.Contains(err.Error(), `"flood"`) {
		t.Errorf("an unknown name: %v", err)
	}
}
