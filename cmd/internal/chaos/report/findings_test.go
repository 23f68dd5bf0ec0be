package report

import (
	"strings"
	"testing"

	"raftlist/cmd/internal/chaos/workload"
)

func expectInOrder(t *testing.T, run Run, texts ...string) {
	t.Helper()
	page, err := Runs{run}.Page()
	if err != nil {
		t.Fatal(err)
	}
	for _, whole := range []string{string(page), run.Text(true)} {
		rest := whole
		for _, text := range texts {
			var found bool
			if _, rest, found = strings.Cut(rest, text); !found {
				t.Fatalf("%q is missing or out of order in:\n%s", text, whole)
			}
		}
	}
}

func TestLostJobsComeFirstWithWhoseFaultTheyAre(t *testing.T) {
	run := Run{Checks: []Check{{Name: "a sound check"}}, Patterns: []workload.PatternResult{{Name: "plain pop", Lost: 12}, {Name: "leases"}}}
	expectInOrder(t, run, "The 12 jobs lost", "plain pop", "the pattern: ", "a sound check")

	run.Patterns[1].Lost, run.Patterns[1].Violated = 1, true
	run.Checks = append(run.Checks, Check{Name: "a broken check", Violations: []string{"gone"}})
	expectInOrder(t, run, "did not hold: a broken check", "the pattern: ", "leases", "raftlist: see", "a broken check", "gone", "a sound check")
}

func TestOnlyFaultsThatTookEffectAreNamed(t *testing.T) {
	run := Run{
		Faults:   []Fault{{Name: "wipe", Note: "seen"}, {Name: "bridge"}, {Name: "delay", Note: "seen"}, {Name: "wipe", Note: "seen"}},
		Patterns: []workload.PatternResult{{Kills: 2}, {Kills: 3}},
	}
	if got, want := run.FaultsThatRan(), "wipe ×2; delay; kill worker ×5"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
