package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"raftlist/cmd/internal/chaos/prose"
	"raftlist/cmd/internal/chaos/report"
	"raftlist/cmd/internal/chaos/workload"
	"raftlist/cmd/internal/faults"
	"raftlist/transport/pause"
)

const (
	injectionLimit = time.Minute
	stopLimit      = 30 * time.Second // for the workload's last calls
	checkLimit     = 2 * time.Minute  // and the run's duration on top
	// brokenCheckLimit is for a cluster that did not recover, and may never answer.
	brokenCheckLimit = 15 * time.Second
	// graceLimit is how long a workload has to notice that its time is up.
	graceLimit = 10 * time.Second
	// The load goes on for so many answers after the last recovery, so that the
	// history shows what survived, however slow the machine.
	lastAnswers = 150
)

// trial is one run under way.
type trial struct {
	Runner
	*trackedCluster
	result   *report.Run
	steps    []step
	leftOut  string // why some steps were dropped, if any were
	began    time.Time
	meter    *report.Meter
	callLock sync.RWMutex
	// harmless and sealing are the scenario's.
	harmless bool
	sealing  sealing
}

func (t *trial) run(ctx context.Context, load workload.Workload) {
	t.result.Nodes = names(t.Nodes)
	defer func() { t.add(t.checkExits()) }()
	if err := t.settle(ctx); err != nil {
		t.add(report.Check{Name: "the cluster starts", Violations: []string{err.Error()}})
		return
	}
	env := workload.Env{Seed: t.result.Seed, CallLock: &t.callLock}
	for _, n := range t.Nodes {
		env.Addrs = append(env.Addrs, n.Addr)
	}
	if err := t.loadBallast(ctx, env.Addrs); err != nil {
		t.add(report.Check{Name: "the ballast is loaded", Doubt: err.Error()})
		return
	}
	if err := t.loadBacklog(ctx, env.Addrs); err != nil {
		t.add(report.Check{Name: "the backlog is loaded", Doubt: err.Error()})
		return
	}
	t.began = time.Now()
	t.meter = report.NewMeter(t.began, t.Duration)
	env.Observe = t.meter.Observe
	if t.harmless {
		var failures failedCalls
		env.Patience, env.Failed = slowPatience, failures.note
		before := t.terms(ctx)
		defer func() { t.add(failures.check(before, t.terms(ctx))) }()
	}

	loading, stopLoad := context.WithCancel(ctx)
	stopped, leaders := make(chan struct{}), make(chan []report.Leadership)
	go func() {
		defer close(stopped)
		var flowing sync.WaitGroup
		defer flowing.Wait()
		if t.backlog != nil {
			flowing.Go(func() { t.backlog.Run(loading, env) })
		}
		load.Run(loading, env)
	}()
	original := t.Nodes // a fault may add others for a while
	go func() { leaders <- watchLeaders(loading, original, t.began) }()
	recovery := t.injectAll(ctx)
	stopLoad()
	end := time.Since(t.began)
	t.result.Leaders = <-leaders

	t.progress("checking")
	idle := false
	select {
	case <-stopped:
		idle = true
		limit := checkLimit + t.Duration
		if recovery.Outcome() != report.Passed {
			limit = brokenCheckLimit
		}
		t.checkWorkload(ctx, load, env, limit)
	case <-time.After(stopLimit):
		t.add(report.Check{Name: "the workload stops", Doubt: "it was still running after " + prose.Duration(stopLimit)})
	}
	t.result.Traffic = t.meter.Traffic(end)
	t.add(recovery)
	if idle && recovery.Outcome() == report.Passed {
		t.checkData(ctx, env.Addrs)
	}
	if t.upgrade != nil {
		t.add(t.upgrade.alike)
		t.add(t.upgrade.timely)
	}
	if len(t.steps) > 0 {
		check := checkFaults(t.steps, t.result.Faults)
		if t.leftOut != "" {
			check.Detail += "; more were left out: " + t.leftOut
		}
		t.add(check)
	}
}

// checkData needs a whole cluster with no clients.
func (t *trial) checkData(ctx context.Context, addrs []string) {
	if t.backlog != nil {
		t.add(t.checkOnDisk(ctx))
	}
	t.add(t.checkDigests(ctx))
	if t.BallastBytes > 0 {
		t.add(t.checkBallast(ctx, addrs))
	}
	if t.backlog != nil {
		t.add(t.checkBacklog(ctx, addrs))
		if t.wantsLeakCheck() {
			t.add(t.checkNoLeak(ctx))
		}
	}
}

// injectAll injects each fault in turn, and lets the cluster recover fully in
// between. So no node loses its data while another is still without.
func (t *trial) injectAll(ctx context.Context) report.Check {
	check := report.Check{Name: "the cluster recovers"}
	var slowest time.Duration
	for _, step := range t.steps {
		pause.For(ctx, step.calm)
		if t.upgrade != nil && !t.upgrade.inspect(ctx, t) {
			break
		}
		err := t.inject(ctx, step)
		if err != nil && !errors.As(err, new(violation)) {
			check.Doubt = fmt.Sprintf("the fault %q could not be injected: %v", step.fault.name, err)
			return check
		}
		healed := time.Now()
		if err == nil {
			err = t.settle(ctx)
		}
		if err != nil {
			check.Detail, check.Violations = "", []string{fmt.Sprintf("after %q: %v", step.fault.name, err)}
			return check
		}
		if took := time.Since(healed); took > slowest {
			slowest = took
			check.Detail = fmt.Sprintf("every node took writes again within %s of the end of each fault (slowest: %s)", prose.Duration(took), step.fault.name)
		}
	}
	t.fillDuration(ctx)
	if err := t.settle(ctx); err != nil {
		check.Detail, check.Violations = "", []string{err.Error()}
	}
	return check
}

// fillDuration lets the load fill the duration. The workload judges whether it got enough answers.
func (t *trial) fillDuration(ctx context.Context) {
	wanted := t.meter.Calls().OK + lastAnswers
	pause.For(ctx, t.Duration-time.Since(t.began))
	ctx, cancel := context.WithTimeout(ctx, recoveryLimit)
	defer cancel()
	_ = poll(ctx, func() bool { return t.meter.Calls().OK >= wanted })
}

func (t *trial) inject(ctx context.Context, step step) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &injection{trackedCluster: t.trackedCluster, whole: ctx, random: rand.New(rand.NewPCG(step.seed, 0)), hold: step.hold}
	s.renewLimit()
	if s.leader, err = t.WaitLeader(s.ctx); err != nil {
		return violation{err}
	}
	t.noteBlocks(s.ctx)
	err = step.fault.inject(s)
	if s.victims != nil {
		fault := report.Fault{Name: step.fault.name, Nodes: names(s.victims), Start: s.began.Sub(t.began), End: time.Since(t.began), Note: s.evidence}
		t.result.Faults = append(t.result.Faults, fault)
		t.progress(fmt.Sprintf("fault %d of %d: %s", len(t.result.Faults), len(t.steps), describe(fault)))
	}
	return err
}

// whileIdle makes the clients rest, so that the nodes come to one index.
func (t *trial) whileIdle(look func()) {
	t.callLock.Lock()
	defer t.callLock.Unlock()
	look()
	t.meter.Rested()
}

func describe(fault report.Fault) string {
	return fmt.Sprintf("%s (%s) for %s", fault.Name, strings.Join(fault.Nodes, ", "), prose.Duration(fault.End-fault.Start))
}

func (t *trial) checkWorkload(ctx context.Context, load workload.Workload, env workload.Env, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	type answer struct {
		workload.Verdict
		err error
	}
	env.Observe = func(workload.Sample) {}
	env.InstalledSnapshot = func(node int) bool {
		_, sent := t.transferSince(0, func(transfer faults.Transfer) bool { return transfer.To.Addr == env.Addrs[node] })
		return sent
	}
	answers := make(chan answer, 1)
	go func() {
		verdict, err := load.Check(ctx, env)
		answers <- answer{verdict, err}
	}()
	var got answer
	select {
	case got = <-answers:
	case <-time.After(limit + graceLimit):
		got.err = errors.New("the check did not end in time")
	}
	for _, check := range got.Checks {
		t.add(reported(check, nil))
	}
	t.result.Patterns = got.Patterns
	if got.err != nil {
		t.add(report.Check{Name: "the history is checked in full", Doubt: got.err.Error()})
	}
}

func (t *trial) add(check report.Check) { t.result.Checks = append(t.result.Checks, check) }

func (t *trial) progress(what string) {
	if t.Progress != nil {
		t.Progress(fmt.Sprintf("%5.1fs %8d calls answered  %s", time.Since(t.began).Seconds(), t.meter.Calls().OK, what))
	}
}

// saveJournal writes the faults by the wall clock, to be read beside the nodes' logs.
func (t *trial) saveJournal(dir string) error {
	var journal strings.Builder
	for _, fault := range t.result.Faults {
		fmt.Fprintf(&journal, "time=%s %s: %s\n", t.began.Add(fault.Start).Format("2006-01-02T15:04:05.000Z07:00"),
			describe(fault), cmp.Or(fault.Note, "no effect seen"))
	}
	return os.WriteFile(filepath.Join(dir, "faults.log"), []byte(journal.String()), 0o600)
}
