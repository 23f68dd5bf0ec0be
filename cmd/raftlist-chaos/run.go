package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/chaos"
	"raftlist/cmd/internal/chaos/prose"
	"raftlist/cmd/internal/chaos/report"
	"raftlist/cmd/internal/localcluster"
)

type runCommand struct {
	Scenarios []string      `arg:"" optional:"" name:"scenario" help:"Names from the list, or all (default: mix)."`
	Seed      *uint64       `placeholder:"N" help:"Repeat the schedule of faults of an earlier run; further runs count up from it (default: a fresh seed)."`
	Duration  time.Duration `default:"10s" help:"Time to fill with faults in each run. Recoveries and checks come on top."`
	Runs      int           `default:"1" help:"Runs of each scenario, each on another seed."`
	Parallel  int           `default:"1" help:"Clusters to run side by side."`
	Report    string        `placeholder:"FILE" default:"raftlist-chaos.html" help:"Where to write the HTML report; empty for none (default: ${default})."`
	Binary    string        `placeholder:"FILE" help:"The raftlist binary (default: the one next to this tool, or built from the checkout)."`
	From      string        `placeholder:"FILE" help:"The older raftlist binary on which the upgrade scenario starts."`
	BallastMB int           `name:"ballast-mb" placeholder:"N" help:"Load so many MB of keys and lists before the faults, and check them after."`
	BacklogMB int           `name:"backlog-mb" placeholder:"N" help:"Keep a backlog of so many MB flowing, sealed by the server's own policy (default: a small one, on nodes that seal even short lists)."`
	Distance  time.Duration `placeholder:"TIME" help:"Delay all traffic between nodes by so much each way, such as 2ms."`
	SlowSync  time.Duration `placeholder:"TIME" help:"Add so much to each sync of a node, such as 1ms (Linux)."`
}

func (c *runCommand) Validate() error {
	if c.Duration <= 0 || c.Runs < 1 || c.Parallel < 1 {
		return errors.New("--duration, --runs and --parallel must be positive")
	}
	if c.BallastMB < 0 || c.Distance < 0 || c.SlowSync < 0 {
		return errors.New("--ballast-mb, --distance and --slow-sync must not be negative")
	}
	if c.BacklogMB != 0 && c.BacklogMB*1e6 < chaos.LeastBacklogBytes {
		return fmt.Errorf("--backlog-mb must be at least %.0f, or the server keeps the backlog in memory", chaos.LeastBacklogBytes/1e6)
	}
	if max(c.Distance, c.SlowSync) > chaos.LongestHandicap {
		return fmt.Errorf("--distance and --slow-sync can be at most %v, or the clients' own timeouts decide the run", chaos.LongestHandicap)
	}
	scenarios, err := chaos.Find(c.Scenarios, c.From != "")
	if err == nil && c.From != "" && !slices.ContainsFunc(scenarios, func(s chaos.Scenario) bool { return s.Upgrades }) {
		return errors.New("--from is only for the upgrade scenario: name that, or all")
	}
	return err
}

func (c *runCommand) Run(ctx context.Context) error {
	scenarios, err := chaos.Find(c.Scenarios, c.From != "")
	if err != nil {
		return err
	}
	buildDir, remove, err := localcluster.TempDir("", "raftlist-chaos-")
	if err != nil {
		return err
	}
	defer remove()
	runner := chaos.Runner{Foreign: c.Binary != "", Duration: c.Duration, BallastBytes: c.BallastMB * 1e6, BacklogBytes: c.BacklogMB * 1e6,
		Distance: c.Distance, SlowSync: c.SlowSync}
	if runner.Binary, err = localcluster.Locate(ctx, c.Binary, buildDir); err != nil {
		return err
	}
	if c.From != "" {
		if runner.From, err = exec.LookPath(c.From); err != nil {
			return fmt.Errorf("--from: %w", err)
		}
		if runner.From == runner.Binary {
			return fmt.Errorf("--from names %s, the binary under test; give it the older release", c.From)
		}
	}
	// A bad path should fail now, not after an hour of runs.
	if err := c.save(nil); err != nil {
		return err
	}
	runs, err := c.runAll(ctx, runner, scenarios)
	if len(runs) > 1 {
		fmt.Printf("\n%s\n", runs.Tally())
	}
	if err := c.save(runs); err != nil {
		return err
	}
	if c.Report != "" && len(runs) > 0 {
		fmt.Println("report:", c.Report)
	}
	if err == nil && runs.Outcome().Bad() {
		err = errors.New(runs.Tally())
	}
	return err
}

// runAll prints each run as it ends. After an error it returns the runs that did end.
func (c *runCommand) runAll(ctx context.Context, runner chaos.Runner, scenarios []chaos.Scenario) (runs report.Runs, err error) {
	total := c.Runs * len(scenarios)
	if total == 1 {
		runner.Progress = func(line string) { fmt.Fprintln(os.Stderr, line) }
	}
	first := uint64(rand.Uint32())
	if c.Seed != nil {
		first = *c.Seed
	}
	fmt.Printf("%s of %v on three nodes, starting with %s on seed %d\n", prose.Counted(total, "run"), c.Duration, scenarios[0].Name, first)

	var mu sync.Mutex
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(c.Parallel)
	for i := 0; i < total && running.Err() == nil; i++ {
		scenario, seed := scenarios[i%len(scenarios)], first+uint64(i/len(scenarios))
		group.Go(func() error {
			run, err := runner.Run(running, scenario, seed)
			if err != nil {
				return fmt.Errorf("%s on seed %d: %w", scenario.Name, seed, err)
			}
			run.Repeat = c.repeat(scenario, seed)
			mu.Lock()
			defer mu.Unlock()
			runs = append(runs, run)
			if total > 1 {
				fmt.Printf("[%*d/%d] ", len(fmt.Sprint(total)), len(runs), total)
			}
			fmt.Print(run.Text(total == 1))
			return nil
		})
	}
	if err = group.Wait(); err == nil {
		err = context.Cause(ctx)
	}
	return runs, err
}

func (c *runCommand) repeat(scenario chaos.Scenario, seed uint64) string {
	command := fmt.Sprintf("raftlist-chaos run %s --seed %d --duration %v", scenario.Name, seed, c.Duration)
	if c.Binary != "" {
		command += " --binary " + quoted(c.Binary)
	}
	if scenario.Upgrades {
		command += " --from " + quoted(c.From)
	}
	if c.BallastMB > 0 {
		command += fmt.Sprint(" --ballast-mb ", c.BallastMB)
	}
	if c.BacklogMB > 0 {
		command += fmt.Sprint(" --backlog-mb ", c.BacklogMB)
	}
	if c.Distance > 0 {
		command += fmt.Sprint(" --distance ", c.Distance)
	}
	if c.SlowSync > 0 {
		command += fmt.Sprint(" --slow-sync ", c.SlowSync)
	}
	return command
}

func quoted(path string) string { return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'" }

func (c *runCommand) save(runs report.Runs) error {
	if c.Report == "" {
		return nil
	}
	page, err := runs.Page()
	if err == nil {
		err = os.WriteFile(c.Report, page, 0o644)
	}
	if err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return nil
}
