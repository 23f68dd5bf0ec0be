// Package framework runs empty jobs through the job frameworks that people use.
//
// A framework is two programs, which find their server in REDIS_URL. The producer reads numbers from its input,
// and adds so many jobs, ten at once. The worker runs ten at once, and writes a byte to descriptor 3 for each hundred.
package framework

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

//go:embed programs
var programs embed.FS

const jobsPerReport = 100

// Framework is how to build and run the programs.
type Framework struct {
	build            [][]string
	worker, producer []string
}

// BullMQ needs node, and bullmq in NODE_PATH. Sidekiq needs its gem, and asynq needs Go.
var (
	BullMQ  = Framework{worker: []string{"node", "bullmq.js", "worker"}, producer: []string{"node", "bullmq.js", "producer"}}
	Sidekiq = Framework{worker: []string{"sidekiq", "--concurrency", "10", "--require", "./empty_job.rb"}, producer: []string{"ruby", "empty_job.rb"}}
	Asynq   = Framework{
		// A module of its own keeps asynq out of raftlist's.
		build:  [][]string{{"go", "mod", "init", "bench"}, {"go", "get", "github.com/hibiken/asynq@v0.26.0"}, {"go", "build", "asynq.go"}},
		worker: []string{"./asynq", "worker"}, producer: []string{"./asynq", "producer"},
	}
)

// Install puts the programs in a folder.
func (f Framework) Install(ctx context.Context, dir string) error {
	if err := os.CopyFS(dir, programs); err != nil {
		return err
	}
	for _, step := range f.build {
		cmd := exec.CommandContext(ctx, step[0], step[1:]...)
		cmd.Dir = filepath.Join(dir, "programs")
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", strings.Join(step, " "), err, output)
		}
	}
	return nil
}

// App is a worker and a producer on one server.
type App struct {
	worker, producer *localcluster.Process
	orders, reports  *os.File
	rate             float64 // as last measured
}

// Start runs the programs that are installed in the folder of s, until s is closed, and warms them up.
func (f Framework) Start(ctx context.Context, s *rig.Servers, addr string) (_ *App, err error) {
	a := &App{}
	defer func() {
		if err != nil {
			a.Close()
		}
	}()
	command := func(args []string) *exec.Cmd {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = filepath.Join(s.Dir, "programs"), append(os.Environ(), "REDIS_URL=redis://"+addr)
		return cmd
	}
	input, orders, inputErr := os.Pipe()
	reports, output, err := os.Pipe()
	a.orders, a.reports = orders, reports
	defer func() { _, _ = input.Close(), output.Close() }()
	if err := errors.Join(inputErr, err); err != nil {
		return nil, err
	}
	worker, producer := command(f.worker), command(f.producer)
	worker.ExtraFiles, producer.Stdin = []*os.File{output}, input
	if a.worker, err = s.StartProgram(worker, filepath.Join(s.Dir, "worker-"+addr)); err != nil {
		return nil, err
	}
	if a.producer, err = s.StartProgram(producer, filepath.Join(s.Dir, "producer-"+addr)); err != nil {
		return nil, err
	}
	const warmUpReports = 30
	return a, a.run(ctx, warmUpReports)
}

// Close ends the talk with the programs.
func (a *App) Close() { _, _ = a.orders.Close(), a.reports.Close() }

// Measure runs as many jobs as should take the load's duration.
func (a *App) Measure(ctx context.Context, _ rig.Route, load traffic.Load) (traffic.Sample, error) {
	err := a.run(ctx, max(10, int(a.rate*load.Duration.Seconds()/jobsPerReport)))
	return traffic.Sample{Rate: a.rate}, err
}

// run starts the clock at the first report, which leaves out how long an idle worker takes to notice.
func (a *App) run(ctx context.Context, reports int) error {
	defer context.AfterFunc(ctx, a.Close)()
	_, err := fmt.Fprintln(a.orders, (reports+1)*jobsPerReport)
	if err == nil {
		err = a.await(1)
	}
	start := time.Now()
	if err == nil {
		err = a.await(reports)
	}
	if err != nil {
		return fmt.Errorf("jobs did not finish: %w\nthe worker's output: %.1000s\nthe producer's: %.1000s", err, a.worker.Output(), a.producer.Output())
	}
	a.rate = float64(reports*jobsPerReport) / time.Since(start).Seconds()
	return nil
}

func (a *App) await(reports int) (err error) {
	for ; err == nil && reports > 0; reports-- {
		if err = a.reports.SetReadDeadline(time.Now().Add(rig.ReplyTimeout)); err == nil {
			_, err = a.reports.Read(make([]byte, 1))
		}
	}
	return err
}
