package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// longStepTimeout bounds a step that handles all the data.
const longStepTimeout = 5 * time.Minute

type lifecycleCommand struct {
	Size     string        `default:"100MB" help:"Data to hold, in MB or GB of 100-byte elements."`
	Only     []string      `default:"restart,catch-up,backup,restore,disk,drain,import" help:"Parts to measure."`
	Duration time.Duration `default:"20s" help:"Length of the steady load."`
	Settle   time.Duration `default:"10s" help:"Quiet time after the drain."`
	Setup    setup         `embed:""`
}

func (c *lifecycleCommand) elements() (int, error) {
	for unit, bytes := range map[string]int{"MB": 1e6, "GB": 1e9} {
		number, found := strings.CutSuffix(strings.ToUpper(strings.TrimSpace(c.Size)), unit)
		if n, err := strconv.ParseUint(strings.TrimSpace(number), 10, 20); found && err == nil && n > 0 {
			return int(n) * bytes / backlogElementBytes, nil
		}
	}
	return 0, errors.New("--size takes a whole number of MB or GB, such as 100MB or 1GB")
}

type lifecyclePart struct {
	name string
	run  func(*lifecycle, context.Context) error
}

func (c *lifecycleCommand) chosen() ([]lifecyclePart, error) {
	return choose("--only", c.Only, []lifecyclePart{
		{"restart", (*lifecycle).restart}, {"catch-up", (*lifecycle).catchUp}, {"backup", (*lifecycle).backup},
		{"restore", (*lifecycle).restore}, {"disk", (*lifecycle).disk}, {"drain", (*lifecycle).drain}, {"import", (*lifecycle).importAll},
	}, func(p lifecyclePart) string { return p.name })
}

func (c *lifecycleCommand) Validate() error {
	if c.Duration <= 0 || c.Settle <= 0 {
		return errors.New("--duration and --settle must be positive")
	}
	_, sizeErr := c.elements()
	_, err := c.chosen()
	return errors.Join(sizeErr, err)
}

func (c *lifecycleCommand) Run(ctx context.Context) error {
	elements, sizeErr := c.elements()
	chosen, err := c.chosen()
	if err := errors.Join(sizeErr, err); err != nil {
		return err
	}
	return withServers(ctx, c.Setup, false, func(s *servers) error {
		fmt.Printf("%s\none list of %d elements of %d bytes\n\n", s, elements, backlogElementBytes)
		l := &lifecycle{lifecycleCommand: c, servers: s, data: newBacklog(elements)}
		for _, part := range chosen {
			if err := l.run(ctx, part); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
		return nil
	})
}

type lifecycle struct {
	*lifecycleCommand
	*servers
	data       *dataset
	leader     route
	filled     bool
	backupFile string
}

func (l *lifecycle) run(ctx context.Context, part lifecyclePart) (err error) {
	ctx, cancel := context.WithTimeout(ctx, longStepTimeout+l.Duration+l.Settle)
	defer cancel()
	if l.leader, _, _, err = l.routes(ctx); err != nil {
		return err
	}
	if !l.filled && part.name != "import" {
		if err := timed("fill", func() error { return l.data.create(ctx, l.leader) }); err != nil {
			return err
		}
		l.filled = true
	}
	return part.run(l, ctx)
}

func timed(name string, step func() error) error {
	start := time.Now()
	err := step()
	if err == nil {
		fmt.Printf("%-48s%8.2f s\n", name, time.Since(start).Seconds())
	}
	return err
}

// holdsAll waits until the node serves, and checks the list through it.
func (l *lifecycle) holdsAll(ctx context.Context, node *localcluster.Node) error {
	if err := node.WaitReady(ctx); err != nil {
		return err
	}
	return (&scratch{addr: node.Addr}).expect(ctx, l.data.size, "LLEN", l.data.key)
}

// bringBack times stopped nodes until each has itself applied what the leader had, and serves.
func (l *lifecycle) bringBack(ctx context.Context, name string, pick func(leader *localcluster.Node) []*localcluster.Node, stop func(*localcluster.Node) error) error {
	leader, err := l.cluster.WaitLeader(ctx)
	if err != nil {
		return err
	}
	before, err := leader.Status(ctx)
	nodes := pick(leader)
	for _, node := range nodes {
		err = errors.Join(err, stop(node))
	}
	if err != nil {
		return err
	}
	return timed(name, func() (err error) {
		for _, node := range nodes {
			err = errors.Join(err, node.Start())
		}
		for i := 0; err == nil && i < len(nodes); i++ {
			err = errors.Join(poll(ctx, func() bool {
				now, _ := nodes[i].Status(ctx) // It does not answer at first.
				return !nodes[i].Running() || now.AppliedIndex >= before.AppliedIndex && now.Voters == before.Voters
			}), l.holdsAll(ctx, nodes[i]))
		}
		return err
	})
}

func (l *lifecycle) oneFollower(leader *localcluster.Node) []*localcluster.Node {
	return l.cluster.Except(leader)[:1]
}

func (l *lifecycle) restart(ctx context.Context) error {
	kill := func(node *localcluster.Node) error { node.Kill(); return nil }
	if err := l.bringBack(ctx, "restart of a killed follower", l.oneFollower, kill); err != nil {
		return err
	}
	return l.bringBack(ctx, "restart of all nodes", func(*localcluster.Node) []*localcluster.Node { return l.cluster.Nodes }, kill)
}

func (l *lifecycle) catchUp(ctx context.Context) error {
	return l.bringBack(ctx, "catch-up of a wiped node", l.oneFollower, (*localcluster.Node).Wipe)
}

// subcommand times one run of raftlist.
func (l *lifecycle) subcommand(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, l.binary, args...)
	cmd.Env = localcluster.CleanEnv()
	return timed(args[0], func() error {
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	})
}

func (l *lifecycle) backup(ctx context.Context) error {
	l.backupFile = filepath.Join(l.dir, "backup")
	return l.subcommand(ctx, "backup", l.backupFile, "--addr", l.leader.addrs[0])
}

func (l *lifecycle) restore(ctx context.Context) error {
	if l.backupFile == "" {
		if err := l.backup(ctx); err != nil {
			return err
		}
	}
	dir, remove, err := localcluster.TempDir(l.dir, "restored")
	if err != nil {
		return err
	}
	defer remove()
	if err := l.subcommand(ctx, "restore", l.backupFile, "--data", filepath.Join(dir, "node1")); err != nil {
		return err
	}
	return timed("start of the restored node", func() error {
		restored, err := localcluster.Start(localcluster.Config{Binary: l.binary, Dir: dir, Nodes: 1})
		if err != nil {
			return err
		}
		defer restored.Close()
		return l.holdsAll(ctx, restored.Nodes[0])
	})
}

func (l *lifecycle) importAll(ctx context.Context) error {
	redis, err := l.startRedis(ctx, noDisk)
	if err != nil {
		return err
	}
	defer redis.process.Kill()
	if err := errors.Join(flush(ctx, l.leader), l.data.create(ctx, redis.route(redisRoute))); err != nil {
		return err
	}
	if err := l.subcommand(ctx, "import", "--from", redis.addr, "--addr", l.leader.addrs[0]); err != nil {
		return err
	}
	l.filled = true
	return l.holdsAll(ctx, l.cluster.Nodes[0])
}

// disk turns the list over in large commands, so that a short run sees several snapshots.
func (l *lifecycle) disk(ctx context.Context) error {
	const stages, perCommand = 5, 1000
	push := append([]string{"RPUSH", l.data.key}, slices.Repeat([]string{l.data.payload}, perCommand)...)
	turnOver := probe{add: func(b *batch, d *dataset, _ int) {
		b.add(some(respclient.Integer), push...)
		b.add(array(perCommand, d.payload), "LPOP", d.key, strconv.Itoa(perCommand))
	}}
	var writtenMB float64
	for range stages {
		var peak float64
		start := time.Now()
		got, err := l.data.measureDuring(ctx, turnOver, l.leader, load{Clients: 8, Pipeline: 2}, func(ctx context.Context) (err error) {
			for more := true; more; more = err == nil && time.Since(start) < l.Duration/stages {
				now, readErr := l.worstNode(nodeDiskMB)
				peak, err = max(peak, now), errors.Join(readErr, sleep(ctx, 50*time.Millisecond))
			}
			return err
		})
		if err != nil {
			return err
		}
		writtenMB += got.rate * time.Since(start).Seconds() * perCommand * backlogElementBytes / 1e6
		fmt.Printf("%-48s%8.0f MB\n", fmt.Sprintf("peak disk use, about %.0f MB pushed and popped", writtenMB), peak)
	}
	return nil
}

func (l *lifecycle) printMemory(when string) error {
	resident, err := l.worstNode(nodeResidentMB)
	if err == nil {
		fmt.Printf("%-48s%8.0f MB\n", "resident memory "+when, resident)
	}
	return err
}

func (l *lifecycle) drain(ctx context.Context) error {
	if err := l.printMemory("before the drain"); err != nil {
		return err
	}
	l.filled = false
	popping := newDataset(l.data.family, l.data.size, l.data.payload)
	popping.fill = func(b *batch, d *dataset, first, end int) {
		b.add(array(end-first, d.payload), "LPOP", d.key, strconv.Itoa(end-first))
	}
	if err := timed("drain", func() error { return popping.createOn(ctx, l.leader) }); err != nil {
		return err
	}
	if err := errors.Join(newScratch(l.leader, load{}).expect(ctx, 0, "LLEN", l.data.key), sleep(ctx, l.Settle)); err != nil {
		return err
	}
	return l.printMemory(fmt.Sprint(l.Settle, " after it"))
}
