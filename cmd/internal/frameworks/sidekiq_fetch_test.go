//go:build external

package frameworks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"raftlist/cmd/internal/localcluster"
)

const (
	basicFetch   = 0 // in place of a lease's seconds
	leaseSeconds = 4
)

func TestSidekiqFetch(t *testing.T) {
	_, err := os.Stat("../../../deploy/sidekiq_fetch.rb") // for the test cache
	must(t, err)
	// What holds for the basic fetch must hold for ours.
	asBasic := func(lease int) func(*trial) {
		return func(r *trial) {
			s := fetchTrial{r, lease}
			s.checkStrictOrder()
			s.checkWeights()
			s.checkQuietAndShutdown()
		}
	}
	sideBySide(t, buildServer(t), map[string]func(*trial){
		"basic":     asBasic(basicFetch),
		"leased":    asBasic(leaseSeconds),
		"killed":    func(r *trial) { fetchTrial{r, leaseSeconds}.checkKilledWorkersLoseNothing() },
		"long-jobs": func(r *trial) { fetchTrial{r, leaseSeconds}.checkOnlyRunningJobsStayLeased() },
	})
}

// A fetchTrial runs the jobs of sidekiq_fetch_jobs.rb. A job's name is its queue's and a number.
type fetchTrial struct {
	*trial
	leaseSeconds int
}

func (s fetchTrial) checkStrictOrder() {
	low, high := s.push("low", 5, openGate), s.push("high", 5, openGate)
	worker := s.work("--concurrency=1", "--queue=high", "--queue=low")
	s.await("all jobs", func() bool { return len(s.jobs("finished", "high", "low")) == 10 })
	s.stop(worker)
	s.expectJobs(s.jobs("finished", "high", "low"), slices.Concat(high, low))
}

func (s fetchTrial) checkWeights() {
	const sample = 100
	s.push("rare", sample, openGate)
	s.push("often", sample, openGate)
	worker := s.work("--concurrency=1", "--queue=rare,1", "--queue=often,4")
	s.await("a sample", func() bool { return len(s.jobs("finished", "rare", "often")) >= sample })
	worker.Kill()
	// A fifth is expected. By chance, one run in a billion is out of these bounds.
	first := strings.Join(s.jobs("finished", "rare", "often")[:sample], " ")
	if rare := strings.Count(first, "rare"); rare == 0 || rare > 47 {
		s.t.Errorf("%d of %d jobs came from the rare queue", rare, sample)
	}
}

func (s fetchTrial) checkQuietAndShutdown() {
	// With this policy, a shutdown that counted as a delivery would make a dead letter.
	s.do("Q.POLICY", "SET", "queue:endless", "max-deliveries", "1")
	gate := s.closedGate()
	short, endless := s.push("short", 1, gate), s.push("endless", 2, s.closedGate())
	queued := s.do("LRANGE", "queue:endless", "0", "-1")
	worker := s.work("--concurrency=5", "--timeout=3", "--queue=short", "--queue=endless", "--queue=late")
	s.await("three running jobs", func() bool { return len(s.jobs("started", "short", "endless")) == 3 })

	must(s.t, worker.Signal(syscall.SIGTSTP))
	s.await("quiet", func() bool { return strings.Contains(s.record(), fmt.Sprintln("quiet", worker.Pid())) })
	s.push("late", 2, openGate) // for the idle threads, which are still blocked
	s.open(gate)
	s.await("the short job", func() bool { return slices.Equal(s.jobs("finished", "short"), short) })
	s.stop(worker)

	s.expectJobs(s.jobs("started", "late"), nil)
	s.expectQueue("short", 0)
	s.expectQueue("late", 2)
	s.expectQueue("endless", len(endless))
	// Threads race, so the order is open.
	words := func(text string) []string { return slices.Sorted(strings.FieldsSeq(strings.Trim(text, "[]"))) }
	s.expectJobs(words(s.do("LRANGE", "queue:endless", "0", "-1")), words(queued))
}

func (s fetchTrial) checkKilledWorkersLoseNothing() {
	const threads, kills = 5, 3
	gate := s.closedGate()
	names := s.push("default", 2*threads, gate)
	for kill := range kills {
		worker := s.work("--concurrency=" + strconv.Itoa(threads))
		s.await("busy threads", func() bool { return len(s.jobs("started", "default")) == (kill+1)*threads })
		worker.Kill()
		if kill == 0 {
			s.killLeader()
		}
	}
	s.open(gate)
	worker := s.work()
	s.await("all jobs", func() bool { return len(s.jobs("finished", "default")) >= len(names) })
	s.stop(worker)
	s.expectJobs(slices.Sorted(slices.Values(s.jobs("finished", "default"))), names)
	s.expectQueue("default", 0)
}

func (s fetchTrial) checkOnlyRunningJobsStayLeased() {
	gate := s.closedGate()
	long := s.push("default", 1, gate)
	worker := s.work("--timeout=3")
	s.await("the long job", func() bool { return len(s.jobs("started", "default")) > 0 })
	s.killLeader()

	// These come back after a whole lease each, so the long job has outlasted two.
	for _, name := range []string{"thread-ends", "thread-lives"} {
		s.do("LPUSH", "queue:default", payload("Abandoned", name, openGate))
		s.await(name, func() bool { return strings.Contains(s.record(), "finished "+name) })
	}
	s.open(gate)
	s.await("the long job's end", func() bool { return len(s.jobs("finished", "default")) > 0 })
	s.stop(worker)
	s.expectJobs(s.jobs("started", "default"), long)
	s.expectQueue("default", 0)
}

// A job runs until its gate, a file, exists.
const openGate = os.DevNull

func (s fetchTrial) closedGate() string { return filepath.Join(s.t.TempDir(), "gate") }

func (s fetchTrial) open(gate string) { must(s.t, os.WriteFile(gate, nil, 0o600)) }

func payload(class, name, gate string) string {
	return fmt.Sprintf(`{"class":%q,"jid":%q,"args":[%[2]q,%q]}`, class, name, gate)
}

func (s fetchTrial) push(queue string, count int, gate string) (names []string) {
	command := []string{"LPUSH", "queue:" + queue}
	for i := range count {
		names = append(names, fmt.Sprint(queue, ":", i))
		command = append(command, payload("Gated", names[i], gate))
	}
	s.do(command...)
	return names
}

func (s fetchTrial) do(args ...string) string {
	reply, err := s.follower.Do(s.ctx, args...)
	must(s.t, err)
	return reply.String()
}

func (s fetchTrial) work(flags ...string) *localcluster.Process {
	cmd := s.command(append([]string{"sidekiq", "--require", "./sidekiq_fetch_jobs.rb"}, flags...))
	if s.leaseSeconds != basicFetch {
		cmd.Env = append(cmd.Env, fmt.Sprint("LEASE_SECONDS=", s.leaseSeconds))
	}
	return s.start(cmd)
}

// jobs lists, in order, the jobs of these queues that have recorded the event.
func (s fetchTrial) jobs(event string, queues ...string) (names []string) {
	for line := range strings.Lines(s.record()) {
		name, found := strings.CutPrefix(strings.TrimSpace(line), event+" ")
		if queue, _, _ := strings.Cut(name, ":"); found && slices.Contains(queues, queue) {
			names = append(names, name)
		}
	}
	return names
}

func (s fetchTrial) expectJobs(got, want []string) {
	s.t.Helper()
	if !slices.Equal(got, want) {
		s.t.Errorf("got %v, want %v", got, want)
	}
}

func (s fetchTrial) expectQueue(queue string, ready int) {
	s.t.Helper()
	info := s.do("Q.INFO", "queue:"+queue)
	if !strings.HasPrefix(info, fmt.Sprintf("[ready %d leased 0 ", ready)) || !strings.Contains(info, " dead 0 ") {
		s.t.Errorf("%s has %s, want %d ready jobs and no others", queue, info, ready)
	}
}
