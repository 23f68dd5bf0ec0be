package chaos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"raftlist/cmd/internal/chaos/prose"
	"raftlist/cmd/internal/chaos/report"
	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
)

// LongestHandicap bounds Runner.Distance and Runner.SlowSync.
const LongestHandicap = 20 * time.Millisecond

// Runner runs scenarios, each on a cluster of its own. It may run several at once.
type Runner struct {
	Binary string
	// Foreign says that Binary may be other code than this program's, which
	// rules out the faults that run the server from within this program.
	Foreign bool
	// From is the older binary on which an upgrade starts.
	From     string
	Duration time.Duration
	// BallastBytes is how much data the cluster holds beside the workload's.
	BallastBytes int
	// Distance delays all traffic between nodes each way, and SlowSync each sync, for the whole run.
	Distance, SlowSync time.Duration
	// Progress, if set, gets a line after each fault and before the checks.
	Progress func(line string)
}

// Run runs one scenario. An error means that it could not start or was
// interrupted; what the cluster did wrong is in the result.
func (r Runner) Run(ctx context.Context, scenario Scenario, seed uint64) (report.Run, error) {
	result := report.Run{Scenario: scenario.Name, Summary: scenario.Summary, Seed: seed}
	dir, remove, err := localcluster.TempDir("", fmt.Sprintf("raftlist-chaos-%s-%d-", scenario.Name, seed))
	if err != nil {
		return result, err
	}
	defer remove()

	t := &trial{Runner: r, result: &result, harmless: scenario.harmless, steps: scenario.schedule(seed, r.Duration)}
	if r.Foreign {
		t.leaveOut("clock faults run the server code inside this tool, not --binary", func(needs faults.Options) bool { return needs.Clocks })
	}
	first := r.Binary
	if scenario.Upgrades {
		first = r.From
	}
	t.trackedCluster, err = startTracked(first, dir, t.needs())
	if errors.Is(err, faults.ErrUnsupported) {
		t.leaveOut(err.Error(), func(needs faults.Options) bool { return needs.Disks })
		t.trackedCluster, err = startTracked(first, dir, t.needs())
	}
	if err != nil {
		return result, err
	}
	result.Conditions, result.Unreached = t.conditions(), scenario.unreached(scenario.schedule(seed, r.Duration))
	t.ballastBytes = r.BallastBytes
	if scenario.Upgrades {
		t.upgrade = newUpgrade(r.From, r.Binary)
	}
	if len(t.steps) == 0 && t.leftOut != "" {
		result.Skipped = t.leftOut
	} else {
		t.run(ctx, scenario.workload())
	}
	t.Close()
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	if result.Outcome().Bad() {
		result.Logs = dir + "-kept"
		err = errors.Join(t.saveJournal(dir), os.Rename(dir, result.Logs))
	}
	return result, err
}

func (t *trial) conditions() (conditions []string) {
	if t.Distance > 0 {
		conditions = append(conditions, prose.Duration(t.Distance)+" each way between nodes")
	}
	if t.SlowSync > 0 {
		conditions = append(conditions, prose.Duration(t.SlowSync)+" added to each sync")
	}
	if t.BallastBytes > 0 {
		conditions = append(conditions, prose.Megabytes(t.BallastBytes)+" of ballast")
	}
	return conditions
}

func (t *trial) leaveOut(why string, impossible func(faults.Options) bool) {
	planned := len(t.steps)
	if t.steps = slices.DeleteFunc(t.steps, func(s step) bool { return impossible(s.fault.needs) }); len(t.steps) < planned {
		t.leftOut = why
	}
}

func (t *trial) needs() faults.Options {
	options := faults.Options{Distance: t.Distance, SlowSync: t.SlowSync}
	for _, step := range t.steps {
		options.Disks = options.Disks || step.fault.needs.Disks
		options.Clocks = options.Clocks || step.fault.needs.Clocks
	}
	return options
}
