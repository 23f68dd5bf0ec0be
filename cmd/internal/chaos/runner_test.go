package chaos

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"raftlist/cmd/internal/chaos/report"
	"raftlist/cmd/internal/chaos/workload"
	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
	"raftlist/transport/pause"
)

// scripted is a workload that only pretends to make calls, and has its verdict ready.
type scripted struct {
	violations []string
	err        error
}

func (scripted) Run(ctx context.Context, env workload.Env) {
	for ; ctx.Err() == nil; pause.For(ctx, time.Millisecond) {
		env.Observe(workload.Sample{Start: time.Now(), End: time.Now(), Ending: workload.OK})
	}
}

func (s scripted) Check(context.Context, workload.Env) (workload.Verdict, error) {
	return workload.Verdict{Checks: []workload.Check{{Name: "scripted", Violations: s.violations}}}, s.err
}

func TestWhatGoesWrongReachesTheVerdict(t *testing.T) {
	binary, err := localcluster.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", t.TempDir())
	only := func(inject func(*injection) error) []fault { return []fault{{name: "test", inject: inject}} }
	for name, c := range map[string]struct {
		load    scripted
		faults  []fault
		check   string
		outcome report.Outcome
	}{
		"a violation":           {scripted{violations: []string{"lost"}}, nil, "scripted", report.Failed},
		"an undecided check":    {scripted{err: errors.New("too slow")}, nil, "the history is checked in full", report.Inconclusive},
		"a fault with no trace": {scripted{}, only(func(s *injection) error { s.begin(theLeader(s)); return nil }), "the faults happened", report.Inconclusive},
		"a node that stays down": {scripted{}, only(func(s *injection) error { return s.kill(s.begin(aFollower(s))) }),
			"the cluster recovers", report.Failed},
		"an unbidden exit": {scripted{}, only(func(s *injection) error { s.leader.Kill(); return s.start(s.leader) }),
			"no node crashed", report.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			scenario := Scenario{Name: "test", workload: func() workload.Workload { return c.load }, faults: c.faults}
			run, err := Runner{Binary: binary, Duration: time.Millisecond}.Run(t.Context(), scenario, 1)
			if err != nil {
				t.Fatal(err)
			}
			blamed := slices.ContainsFunc(run.Checks, func(k report.Check) bool { return k.Name == c.check && k.Outcome() == c.outcome })
			if !blamed || run.Outcome() != c.outcome {
				t.Errorf("want %q to be %s:\n%s", c.check, c.outcome, run.Text(true))
			}
			if _, err := os.Stat(filepath.Join(run.Logs, "node1.log")); err != nil {
				t.Errorf("the logs were not kept: %v", err)
			}
		})
	}
	t.Run("a scenario that cannot run", func(t *testing.T) {
		scenario := Scenario{Name: "test", faults: []fault{{needs: faults.Options{Clocks: true}}}}
		run, err := Runner{Binary: binary, Foreign: true}.Run(t.Context(), scenario, 1)
		if err != nil || run.Outcome() != report.Skipped {
			t.Errorf("%v\n%s", err, run.Text(true))
		}
	})
}

func TestDigestsMustAgree(t *testing.T) {
	same, split := []digest{{9, "a"}, {9, "a"}, {9, "a"}}, []digest{{9, "a"}, {9, "a"}, {9, "b"}}
	for want, check := range map[report.Outcome]report.Check{
		report.Passed:       judgeDigests(same, nil),
		report.Failed:       judgeDigests(split, nil),
		report.Inconclusive: judgeDigests(same, context.DeadlineExceeded),
	} {
		if check.Outcome() != want {
			t.Errorf("%+v, want %s", check, want)
		}
	}
}
