package chaos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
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
	// BacklogBytes, if set, gives every scenario but an upgrade a backlog of that size, which Binary seals by its own policy.
	BacklogBytes int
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

	t := &trial{Runner: r, result: &result, harmless: scenario.harmless, sealing: scenario.sealing, steps: scenario.schedule(seed, r.Duration)}
	if r.Foreign {
		t.leaveOut("clock faults run the server code inside this tool, not --binary", func(needs faults.Options) bool { return needs.Clocks })
	}
	var backlog *backlog
	if !scenario.Upgrades {
		backlog = r.newBacklog(scenario.sealing, seed)
	}
	if backlog == nil {
		t.leaveOut("with --binary, faults of blocks need --backlog-mb", func(needs faults.Options) bool { return needs.Sealing })
	}
	eager := backlog != nil && backlog.eager
	first := r.Binary
	if scenario.Upgrades {
		first = r.From
	}
	t.trackedCluster, err = startTracked(first, dir, t.needs(eager))
	if errors.Is(err, faults.ErrUnsupported) {
		t.leaveOut(err.Error(), func(needs faults.Options) bool { return needs.Disks })
		t.trackedCluster, err = startTracked(first, dir, t.needs(eager))
	}
	if err != nil {
		return result, err
	}
	t.backlog, t.storedBytes = backlog, r.BallastBytes+r.BacklogBytes
	result.Conditions, result.Unreached = t.conditions(), scenario.unreached(scenario.schedule(seed, r.Duration))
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
	if t.backlog != nil {
		conditions = append(conditions, t.backlog.condition())
	}
	if t.BallastBytes > 0 {
		conditions = append(conditions, prose.Megabytes(t.BallastBytes)+" of ballast")
	}
	return conditions
}

func (t *trial) leaveOut(why string, impossible func(faults.Options) bool) {
	planned := len(t.steps)
	if t.steps = slices.DeleteFunc(t.steps, func(s step) bool { return impossible(s.fault.needs) }); len(t.steps) < planned {
		t.leftOut = strings.TrimPrefix(t.leftOut+"; "+why, "; ")
	}
}

func (t *trial) needs(eager bool) faults.Options {
	options := faults.Options{Sealing: eager, Distance: t.Distance, SlowSync: t.SlowSync}
	for _, step := range t.steps {
		options.Disks = options.Disks || step.fault.needs.Disks
		options.Clocks = options.Clocks || step.fault.needs.Clocks
	}
	return options
}
