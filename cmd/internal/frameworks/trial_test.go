//go:build external

package frameworks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"raftlist/cmd/internal/localcluster"
)

// patience only ends a failing trial. The longest takes a minute or two.
const patience = 5 * time.Minute

// harmless matches the errors that Redis gives too. By one a client learns that it has yet to send its script,
// and by the other that this is not Redis Enterprise.
var harmless = regexp.MustCompile(`^NOSCRIPT |^ERR unknown subcommand '(?i:maint_notifications)'`)

// A trial is one framework's run on a cluster of its own, through a follower.
type trial struct {
	t        *testing.T
	ctx      context.Context
	cluster  *localcluster.Cluster
	leader   *localcluster.Node
	follower *localcluster.Node
	url      string
	finished string // the workers' own record, which does not depend on the cluster
}

func newTrial(t *testing.T, binary string) *trial {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cluster, err := localcluster.Start(localcluster.Config{Binary: binary, Dir: t.TempDir(), Nodes: 3})
	must(t, err)
	t.Cleanup(cluster.Close)
	must(t, cluster.WaitReady(ctx))
	leader, err := cluster.WaitLeader(ctx)
	must(t, err)

	follower := cluster.Except(leader)[0]
	tap := startTap(t, follower.Addr)
	t.Cleanup(func() {
		for _, text := range tap.close() {
			if !harmless.MatchString(text) {
				t.Errorf("the server answered: %s", text)
			}
		}
	})
	finished := filepath.Join(t.TempDir(), "finished")
	must(t, os.WriteFile(finished, nil, 0o600))
	return &trial{t: t, ctx: ctx, cluster: cluster, leader: leader, follower: follower, url: tap.url(), finished: finished}
}

func (r *trial) run(programs framework) {
	input, killed, err := os.Pipe()
	must(r.t, err)
	defer func() { _, _ = input.Close(), killed.Close() }()
	worker := r.start(r.command(programs.worker))
	produce := r.command(programs.producer)
	produce.Stdin = input
	producer := r.start(produce)

	r.waitFor(producer, `(?m)^under way$`, worker)
	r.killLeader()
	must(r.t, killed.Close())
	rounds, err := strconv.Atoi(r.waitFor(producer, `(?m)^sent (\d+) rounds$`, worker)[1])
	must(r.t, err)
	r.expectSuccess(producer)
	r.stop(worker)

	r.checkFinished(rounds)
	versions, _, _ := strings.Cut(producer.Output(), "\n")
	r.t.Logf("%s: %d rounds", versions, rounds)
}

func (r *trial) command(args []string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = "testdata"
	cmd.Env = append(os.Environ(), "REDIS_URL="+r.url, "RQ_REDIS_URL="+r.url, "FINISHED="+r.finished, "PYTHONDONTWRITEBYTECODE=1")
	return cmd
}

// start runs cmd in a process group that is killed, children and all, however the test ends.
func (r *trial) start(cmd *exec.Cmd) *localcluster.Process {
	process, err := localcluster.StartProcess(cmd, filepath.Join(r.t.TempDir(), "output"))
	must(r.t, err)
	r.t.Cleanup(func() {
		process.Kill()
		if output := process.Output(); r.t.Failed() {
			r.t.Logf("%s ends:\n%s", cmd, output[max(0, len(output)-4000):])
		}
	})
	return process
}

// waitFor waits for the producer to print a match, and returns its groups.
func (r *trial) waitFor(producer *localcluster.Process, pattern string, worker *localcluster.Process) []string {
	r.t.Helper()
	expression := regexp.MustCompile(pattern)
	var groups []string
	r.await(strconv.Quote(pattern), func() bool {
		running := producer.Running() && worker.Running()
		if groups = expression.FindStringSubmatch(producer.Output()); groups == nil && !running {
			r.t.Fatalf("a program ended before %q", pattern)
		}
		return groups != nil
	})
	return groups
}

func (r *trial) await(what string, done func() bool) {
	r.t.Helper()
	for !done() {
		select {
		case <-r.ctx.Done():
			r.t.Fatalf("waited %s for %s", patience, what)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (r *trial) stop(worker *localcluster.Process) {
	r.t.Helper()
	must(r.t, worker.Signal(syscall.SIGTERM))
	r.expectSuccess(worker)
}

func (r *trial) killLeader() {
	if r.cluster.Leader(r.ctx) != r.leader {
		r.t.Fatalf("%s lost the lead before it was killed", r.leader.Name)
	}
	r.leader.Kill()
	_, err := r.cluster.WaitLeader(r.ctx)
	must(r.t, err)
}

func (r *trial) expectSuccess(process *localcluster.Process) {
	r.t.Helper()
	select {
	case <-process.Done():
	case <-r.ctx.Done():
		r.t.Fatal("the program is still running")
	}
	if state := process.Wait(); !state.Success() {
		r.t.Fatalf("%s: %s", state, process.LastLine())
	}
}

func (r *trial) record() string {
	record, err := os.ReadFile(r.finished)
	must(r.t, err)
	return string(record)
}

// checkFinished wants each job once, at the right attempt, and the process that ran it gone.
func (r *trial) checkFinished(rounds int) {
	runs := map[string]int{}
	for line := range strings.Lines(r.record()) {
		cut := strings.LastIndexByte(line, ' ')
		runs[line[:cut]]++
		pid, err := strconv.Atoi(strings.TrimSpace(line[cut:]))
		must(r.t, err)
		if !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			r.t.Fatalf("process %d outlived its worker", pid)
		}
	}
	for round := range rounds {
		for kind, attempt := range map[string]int{"immediate": 1, "scheduled": 1, "retried": 2} {
			job := fmt.Sprint(kind, " ", round, " ", attempt)
			if runs[job] != 1 {
				r.t.Errorf("%s job %d finished %d times at attempt %d, want once", kind, round, runs[job], attempt)
			}
			delete(runs, job)
		}
	}
	if len(runs) > 0 {
		r.t.Errorf("other jobs finished: %v", runs)
	}
}
