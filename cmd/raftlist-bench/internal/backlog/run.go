package backlog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/report"
	"raftlist/cmd/raftlist-bench/internal/rig"
)

// run is what the phases share.
type run struct {
	*Command
	servers *rig.Servers
	leader  *localcluster.Node
	conn    *respclient.Conn // to the leader, for one phase

	jobs  *queues
	full  bool
	saved savedBackup
}

func (r *run) runPhases(ctx context.Context, phases []phase) error {
	for _, p := range phases {
		if err := r.runPhase(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) runPhase(ctx context.Context, p phase) error {
	if p.full && !r.full {
		if err := r.runPhase(ctx, phase{name: "refill", measure: (*run).refill}); err != nil {
			return err
		}
	}
	// A phase that handles less than 2 MB a second is stuck.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute+r.Duration+time.Duration(r.Size/2e6)*time.Second)
	defer cancel()
	if err := r.measurePhase(ctx, p); err != nil {
		return fmt.Errorf("%s: %w", p.name, errors.Join(context.Cause(ctx), err))
	}
	return nil
}

func (r *run) measurePhase(ctx context.Context, p phase) (err error) {
	if r.leader, err = r.servers.Cluster.WaitLeader(ctx); err != nil {
		return err
	}
	conn, err := respclient.Dial(ctx, r.leader.Addr)
	if err != nil {
		return err
	}
	r.conn = conn
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	for _, process := range r.servers.Processes() {
		if err := rig.ResetPeak(process); err != nil {
			return err
		}
	}
	took, err := timed(func() error { return p.measure(r, ctx) })
	if err != nil {
		return err
	}
	peak, err := r.servers.WorstNode(func(node *localcluster.Node) (float64, error) {
		used, err := rig.UsageOf(node.Process())
		return used.PeakResidentBytes / (1 << 20), err
	})
	if err == nil {
		r.print("peak resident memory, "+p.name, peak, "%.0f MiB", report.AtMost(512, 128), "the kernel's high-water mark over the phase's %.0f s", took)
	}
	return err
}

func (r *run) print(name string, value float64, format string, bars report.Bars, how string, args ...any) {
	if len(r.servers.Cluster.Nodes) == 1 {
		name += " (the restored node)"
	}
	fmt.Println(report.Row{Name: name, Value: value, Format: format, Bars: bars, How: fmt.Sprintf(how, args...)})
}

func timed(step func() error) (seconds float64, err error) {
	start := time.Now()
	err = step()
	return time.Since(start).Seconds(), err
}
