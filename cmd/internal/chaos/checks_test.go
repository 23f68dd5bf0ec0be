package chaos

import (
	"context"
	"strings"
	"testing"
	"time"

	"raftlist/cmd/internal/chaos/report"
	"raftlist/cmd/internal/chaos/workload"
	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectViolation(t *testing.T, violations []string, words string) {
	t.Helper()
	if all := strings.Join(violations, "\n"); !strings.Contains(all, words) {
		t.Errorf("want a violation with %q, got %q", words, all)
	}
}

func TestChecksRejectAClusterThatIsWrong(t *testing.T) {
	binary, err := localcluster.Build(t.Context(), t.TempDir())
	must(t, err)
	s, err := startTracked(binary, t.TempDir(), faults.Options{})
	must(t, err)
	defer s.Close()
	must(t, s.settle(t.Context()))
	first := s.Nodes[0]

	t.Run("ballast", func(t *testing.T) {
		run, addrs := &trial{BallastBytes: 1, trackedCluster: s, result: &report.Run{Seed: 1}}, []string{first.Addr}
		// Loading twice is what a resend does.
		must(t, run.loadBallast(t.Context(), addrs))
		must(t, run.loadBallast(t.Context(), addrs))
		if check := run.checkBallast(t.Context(), addrs); check.Outcome() != report.Passed {
			t.Fatalf("%+v", check)
		}
		harms := map[string][]string{
			"number 7999 of ballast:key:":          {"DEL", "ballast:key:7999"},
			"number 5 of ballast:list:1":           {"LSET", "ballast:list:1", "5", "other"},
			"the length of ballast:list:2 is 2001": {"RPUSH", "ballast:list:2", "extra"},
			"ballast:list:3 has 1999 of 2000":      {"RPOP", "ballast:list:3"},
		}
		for _, harm := range harms {
			_, err := first.Do(t.Context(), harm...)
			must(t, err)
		}
		check := run.checkBallast(t.Context(), addrs)
		for words := range harms {
			expectViolation(t, check.Violations, words)
		}
	})

	t.Run("versions", func(t *testing.T) {
		now, err := askVersions(t.Context(), first)
		must(t, err)
		briefly := func() context.Context {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			t.Cleanup(cancel)
			return ctx
		}
		early, late, silent, idle := upgrade{oldVersion: now.cluster - 1}, upgrade{newVersion: now.cluster + 1}, upgrade{}, upgrade{newBinary: binary}
		early.expectOldVersion(t.Context(), s.Nodes)
		expectViolation(t, early.timely.Violations, "while a member supports only")
		late.awaitNewVersion(briefly(), s.Nodes)
		expectViolation(t, late.timely.Violations, "did not come to version")
		silent.expectToUpgrade(briefly(), first, s.Nodes[1])
		expectViolation(t, silent.timely.Violations, "did not name [node2]")
		if idle.expectOldVersion(t.Context(), s.Nodes); idle.timely.Outcome() != report.Inconclusive {
			t.Errorf("two binaries of one version gave %+v", idle.timely)
		}
	})

	t.Run("disturbances", func(t *testing.T) {
		var failures failedCalls
		before := s.terms(t.Context())
		leader, err := s.WaitLeader(t.Context())
		must(t, err)
		loading, stop := context.WithTimeout(t.Context(), recoveryLimit)
		defer stop()
		// The frozen leader's clients give up.
		env := workload.Env{Addrs: []string{leader.Addr}, Patience: 200 * time.Millisecond,
			Observe: func(workload.Sample) { _ = leader.Freeze() },
			Failed:  func(failure string) { failures.note(failure); stop() }}
		workload.MixedWithinLimits().Run(loading, env)
		must(t, leader.Restart())
		must(t, s.settle(t.Context()))
		violations := failures.check(before, s.terms(t.Context())).Violations
		expectViolation(t, violations, "there was an election")
		expectViolation(t, violations, "through node1 failed")
	})
}
