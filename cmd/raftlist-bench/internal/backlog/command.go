// Package backlog measures a cluster that holds more jobs than fit in its memory.
package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"raftlist/cmd/raftlist-bench/internal/report"
	"raftlist/cmd/raftlist-bench/internal/rig"
)

// Command is the backlog subcommand.
type Command struct {
	Size     byteSize      `default:"10GB" help:"Jobs to queue, in all."`
	Element  byteSize      `default:"1KB" help:"Size of a job."`
	Type     string        `default:"list" enum:"list,stream" help:"What holds the jobs: list or stream."`
	Queues   int           `default:"1" help:"Queues that fill in turns; every tenth never drains."`
	Phases   []string      `default:"keep-up,fill,steady,restart,catch-up,backup,drain,restore,delete,trim" help:"Phases to run, in this order; import is one more."`
	Duration time.Duration `default:"10s" help:"Length of keep-up, of steady, and of each baseline in memory."`
	Baseline string        `placeholder:"FILE" help:"Another raftlist binary, which keep-up runs in turns with this one."`
	Setup    rig.Setup     `embed:""`
}

type byteSize int64

func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	*b = byteSize(size)
	return err
}

func (b byteSize) String() string { return humanize.Bytes(uint64(b)) }

// phase is one part of a run.
type phase struct {
	name    string
	measure func(*run, context.Context) error
	// full says that the phase starts from the whole backlog, which is filled again if need be.
	full bool
}

func (c *Command) chosen() ([]phase, error) {
	return report.Choose("--phases", c.Phases, []phase{
		{"keep-up", (*run).keepUp, false},
		{"fill", (*run).fill, false},
		{"steady", (*run).steady, true},
		{"restart", (*run).restart, true},
		{"catch-up", (*run).catchUp, true},
		{"backup", (*run).backup, true},
		{"drain", (*run).drain, true},
		{"restore", (*run).restore, false},
		{"delete", (*run).delete, true},
		{"trim", (*run).trim, true},
		{"import", (*run).importAll, false},
	}, func(p phase) string { return p.name })
}

// Validate checks the flags.
func (c *Command) Validate() error {
	if c.Queues < 1 || c.Duration <= 0 {
		return errors.New("--queues and --duration must be positive")
	}
	if c.Element < minJobBytes || c.Element > inMemoryBytes || c.Size/c.Element/byteSize(c.Queues) < 10 {
		return fmt.Errorf("--element must be from %d bytes to %s, and --size hold ten jobs for each queue", minJobBytes, byteSize(inMemoryBytes))
	}
	chosen, err := c.chosen()
	if restore := indexOf(chosen, "restore"); restore >= 0 && indexOf(chosen[:restore], "backup") < 0 {
		return errors.New("--phases needs backup before restore")
	}
	return err
}

func indexOf(phases []phase, name string) int {
	return slices.IndexFunc(phases, func(p phase) bool { return p.name == name })
}

// checkSpace allows a tenth more than the data for each copy, and a GB for the logs.
// A restore needs no more, since the three nodes are deleted first.
func (c *Command) checkSpace(chosen []phase) error {
	copies := byteSize(3)
	if indexOf(chosen, "backup") >= 0 {
		copies++
	}
	dir := cmp.Or(c.Setup.Dir, os.TempDir())
	free, err := freeBytes(dir)
	if needed := copies*c.Size*11/10 + 2e9; err == nil && free < needed {
		return fmt.Errorf("these phases need about %s in %s, which has %s free; lower --size or choose another --dir", needed, dir, free)
	}
	return err
}

// Run prints each figure as soon as it is known.
func (c *Command) Run(ctx context.Context) error {
	chosen, err := c.chosen()
	if err := errors.Join(err, c.checkSpace(chosen)); err != nil {
		return err
	}
	return rig.WithServers(ctx, c.Setup, false, func(s *rig.Servers) error {
		fmt.Printf("%s\n%s of %s jobs in %d %s(s), through the leader; memory and disk are those of the worst node\n\n%s\n",
			s, c.Size, c.Element, c.Queues, c.Type, report.Heading)
		r := &run{Command: c, servers: s, jobs: c.newQueues("backlog")}
		return r.runPhases(ctx, chosen)
	})
}
