package check

import "testing"

func TestAudit(t *testing.T) {
	pop, move, reaper := Risks{Loses: true}, Risks{Strands: true}, Risks{Repeats: true}
	reclaim := Risks{Repeats: true, Reclaims: true}
	for _, c := range []struct {
		name         string
		risks        Risks
		job          Job
		unknownTakes int
		want         Tally
		violations   int
	}{
		{"finished", pop, Job{Deliveries: 1, Finishes: 1}, 0, Tally{Pushed: 1, Finished: 1}, 0},
		{"unknown push never ran", pop, Job{Push: Unknown}, 0, Tally{}, 0},
		{"lost with its worker", pop, Job{Deliveries: 1, Drops: 1}, 0, Tally{Pushed: 1, Lost: 1}, 0},
		{"lost with a reply", pop, Job{}, 1, Tally{Pushed: 1, Lost: 1}, 0},
		{"stranded by its worker", move, Job{Deliveries: 1, Drops: 1, Left: 1}, 0, Tally{Pushed: 1, Stranded: 1}, 0},
		{"repeated after a death", reaper, Job{Deliveries: 2, Finishes: 2, Drops: 1}, 0, Tally{Pushed: 1, Finished: 1, Repeated: 1}, 0},
		{"dead letter", reclaim, Job{Deliveries: 2, Drops: 2, Dead: 1}, 0, Tally{Pushed: 1, Dead: 1}, 0},

		{"unseen and not reclaimed", reclaim, Job{Left: 1}, 1, Tally{Pushed: 1, Stranded: 1}, 1},
		{"done and not reclaimed", reclaim, Job{Deliveries: 1, Finishes: 1, Drops: 1, Left: 1}, 0, Tally{Pushed: 1, Stranded: 1}, 1},
		{"reclaimed after its removal", reclaim, Job{Deliveries: 2, Finishes: 2}, 1, Tally{Pushed: 1, Finished: 1, Repeated: 1}, 1},
		{"lost in reclaiming", reclaim, Job{Deliveries: 1, Drops: 1}, 1, Tally{Pushed: 1, Lost: 1}, 1},
		{"lost for no reason", pop, Job{}, 0, Tally{Pushed: 1, Lost: 1}, 1},
		{"lost by a move", move, Job{Deliveries: 1, Drops: 1}, 1, Tally{Pushed: 1, Lost: 1}, 1},
		{"stranded for no reason", move, Job{Left: 1}, 0, Tally{Pushed: 1, Stranded: 1}, 1},
		{"stranded despite a reaper", reaper, Job{Deliveries: 1, Drops: 1, Left: 1}, 0, Tally{Pushed: 1, Stranded: 1}, 1},
		{"repeated with no death", reaper, Job{Deliveries: 2, Finishes: 2}, 1, Tally{Pushed: 1, Finished: 1, Repeated: 1}, 1},
		{"popped twice", pop, Job{Deliveries: 2, Finishes: 1, Drops: 1}, 0, Tally{Pushed: 1, Finished: 1}, 1},
		{"confirmed and still there", move, Job{Deliveries: 1, Finishes: 1, Left: 1}, 0, Tally{Pushed: 1, Finished: 1}, 1},
		{"refused push ran", pop, Job{Push: NotRun, Deliveries: 1, Finishes: 1}, 0, Tally{Pushed: 1, Finished: 1}, 1},
	} {
		c.job.Pushed = true
		tally, violations := Ledger{Jobs: map[string]Job{"j": c.job}, UnknownTakes: c.unknownTakes}.Audit(c.risks)
		if tally != c.want || len(violations) != c.violations {
			t.Errorf("%s: got %+v and %q", c.name, tally, violations)
		}
	}
}

func TestAnUnknownTakeExplainsOneJob(t *testing.T) {
	ledger := Ledger{Jobs: map[string]Job{"a": {Pushed: true}, "b": {Pushed: true}}, UnknownTakes: 1}
	if _, violations := ledger.Audit(Risks{Loses: true}); len(violations) != 1 {
		t.Errorf("got %q", violations)
	}
}
