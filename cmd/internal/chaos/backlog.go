package chaos

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"raftlist/cmd/internal/chaos/prose"
	"raftlist/cmd/internal/chaos/report"
	"raftlist/cmd/internal/chaos/workload"
	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

const (
	// eagerBacklogBytes is more than a node gathers in memory before it writes blocks.
	eagerBacklogBytes = 6e6
	// LeastBacklogBytes is well above the size at which a server begins to seal by itself.
	LeastBacklogBytes = 48e6

	// spaceLimit is how soon a node promises to free the disk after a drain.
	spaceLimit = time.Minute
	// emptyStoreBytes is for the files in which a block store lists its content.
	emptyStoreBytes = 1 << 20
	// A shorter run waits for the nodes' clean-up only if that is what it is about.
	leakCheckDuration = 10 * time.Second
)

// sealing is how a scenario gets its data onto the disk. With none, it has a backlog only if the user asks for one.
type sealing int

const (
	// sealsEagerly has a small backlog, on nodes that seal even short values.
	sealsEagerly sealing = iota + 1
	// sealsByDefault has a backlog that the unchanged server seals.
	sealsByDefault
)

// backlog is a workload.Backlog, and what the nodes have said of the blocks that hold it.
type backlog struct {
	*workload.Backlog
	eager bool
	// loadedAt is an index by which the log has all of it.
	loadedAt uint64
	// figures has the last that each process gave.
	figures map[localcluster.Exit]blockFigures
}

// newBacklog returns nil for a run without one.
func (r Runner) newBacklog(how sealing, seed uint64) *backlog {
	bytes, eager := r.BacklogBytes, false
	switch {
	case bytes > 0:
	case how == sealsByDefault:
		bytes = LeastBacklogBytes
	case how == sealsEagerly && !r.Foreign:
		bytes, eager = eagerBacklogBytes, true
	default:
		return nil
	}
	return &backlog{Backlog: workload.NewBacklog(bytes, seed), eager: eager, figures: map[localcluster.Exit]blockFigures{}}
}

func (b *backlog) condition() string {
	if b.eager {
		return "a backlog of " + prose.Megabytes(b.Bytes()) + ", on nodes that seal even short lists and streams, each in its own way"
	}
	return "a backlog of " + prose.Megabytes(b.Bytes()) + ", sealed as by default"
}

// blockFigures is what a node says of its block store. The last two are totals since its start.
type blockFigures struct{ blocks, storedBytes, diskBytes, readBytes, swept int }

func askBlocks(ctx context.Context, n node) (f blockFigures, err error) {
	fields, err := respclient.Info(ctx, n.Addr, "persistence")
	if err != nil {
		return f, err
	}
	for name, figure := range map[string]*int{
		"blocks_stored": &f.blocks, "blocks_stored_bytes": &f.storedBytes, "blocks_file_bytes": &f.diskBytes,
		"total_blocks_read_bytes": &f.readBytes, "total_blocks_deleted": &f.swept,
	} {
		if *figure, err = strconv.Atoi(fields[name]); err != nil {
			return f, fmt.Errorf("%s does not tell %s in INFO", n.Name, name)
		}
	}
	return f, nil
}

// noteBlocks is for before each fault, since a node's totals end with its process.
func (s *trackedCluster) noteBlocks(ctx context.Context) (now []blockFigures) {
	if s.backlog == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, recoveryLimit)
	defer cancel()
	for _, n := range s.Nodes {
		figures, err := askBlocks(ctx, n)
		if now = append(now, figures); err == nil {
			s.backlog.figures[localcluster.Exit{Node: n, Process: n.Process()}] = figures
		}
	}
	return now
}

func (t *trial) loadBacklog(ctx context.Context, addrs []string) error {
	if t.backlog == nil {
		return nil
	}
	ctx, cancel := t.withLimit(ctx, checkLimit)
	defer cancel()
	// A new cluster comes to the version that has streams and blocks within a second.
	for _, n := range t.Nodes {
		err := poll(ctx, func() bool {
			v, err := askVersions(ctx, n)
			return err == nil && v.cluster == v.supported
		})
		if err != nil {
			return fmt.Errorf("%s did not come to its newest version: %w", n.Name, err)
		}
	}
	if err := t.backlog.Load(ctx, addrs); err != nil {
		return err
	}
	t.backlog.loadedAt = t.highestIndex(ctx)
	return nil
}

func (t *trial) checkBacklog(ctx context.Context, addrs []string) report.Check {
	ctx, cancel := t.withLimit(ctx, checkLimit)
	defer cancel()
	return reported(t.backlog.Check(ctx, addrs))
}

// checkOnDisk comes before the checks that read everything, so that it counts what was read under the faults.
func (t *trial) checkOnDisk(ctx context.Context) report.Check {
	use := diskUse{backlogBytes: t.backlog.Bytes(), nodes: names(t.Nodes), now: t.noteBlocks(ctx),
		readBytes: make([]int, len(t.Nodes)), installs: len(t.Transfers()), wantsAll: t.sealing == sealsByDefault}
	for exit, figures := range t.backlog.figures {
		if i := slices.Index(t.Nodes, exit.Node); i >= 0 {
			use.readBytes[i] += figures.readBytes
		}
		use.swept += figures.swept
	}
	for _, exit := range t.processes {
		use.snapshots += strings.Count(exit.Process.Output(), snapshotWords)
	}
	return use.judge()
}

// diskUse is the evidence that a run put the block stores to the test. Its slices are by node.
type diskUse struct {
	backlogBytes               int
	nodes                      []string
	now                        []blockFigures
	readBytes                  []int
	snapshots, swept, installs int
	// wantsAll says that the scenario is meant to have snapshots, sweeps and installs.
	wantsAll bool
}

func (u diskUse) judge() report.Check {
	var doubts []string
	leastBytes, readBytes := u.now[0].storedBytes, 0
	for i, name := range u.nodes {
		leastBytes, readBytes = min(leastBytes, u.now[i].storedBytes), readBytes+u.readBytes[i]
		if held := min(u.now[i].storedBytes, u.now[i].diskBytes); held < u.backlogBytes/2 {
			doubts = append(doubts, fmt.Sprintf("%s has only %s in blocks on disk", name, prose.Megabytes(held)))
		} else if u.readBytes[i] == 0 {
			doubts = append(doubts, name+" read no block from disk")
		}
	}
	counts := map[string]int{"snapshot": u.snapshots, "sweep": u.swept, "install": u.installs}
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		if u.wantsAll && counts[what] == 0 {
			doubts = append(doubts, "there was no "+what)
		}
	}
	return report.Check{Name: "the data was on disk", Doubt: strings.Join(doubts, "; "),
		Detail: fmt.Sprintf("each node has %s or more in blocks; in all they read back %s, took %s, freed %s and were sent %s",
			prose.Megabytes(leastBytes), prose.Megabytes(readBytes), prose.Counted(u.snapshots, "snapshot"),
			prose.Counted(u.swept, "block"), prose.Counted(u.installs, "snapshot"))}
}

func (t *trial) wantsLeakCheck() bool {
	return t.Duration >= leakCheckDuration || len(t.Transfers()) > 0 ||
		slices.ContainsFunc(t.steps, func(s step) bool { return s.fault.needs.Sealing })
}

// checkNoLeak deletes all data, so it comes last.
func (t *trial) checkNoLeak(ctx context.Context) report.Check {
	check := report.Check{Name: "no block is left over"}
	ctx, cancel := context.WithTimeout(ctx, spaceLimit)
	defer cancel()
	if _, err := t.Nodes[0].Do(ctx, "FLUSHALL"); err != nil {
		check.Doubt = "the data could not be deleted: " + err.Error()
		return check
	}
	deleted := time.Now()
	// At the limit, what the nodes last said stands.
	left := map[string]string{}
	_ = poll(ctx, func() bool {
		for _, n := range t.Nodes {
			figures, err := askBlocks(ctx, n)
			switch fileBytes := faults.BlockFileBytes(n); {
			case err != nil && ctx.Err() != nil:
			case err != nil:
				left[n.Name] = n.Name + " does not answer: " + err.Error()
			case figures.blocks > 0 || fileBytes > emptyStoreBytes:
				left[n.Name] = fmt.Sprintf("%s after all data was deleted, %s still has %s, and %s of files for them",
					prose.Duration(time.Since(deleted)), n.Name, prose.Counted(figures.blocks, "block"), prose.Megabytes(fileBytes))
			default:
				delete(left, n.Name)
			}
		}
		return len(left) == 0
	})
	if check.Violations = slices.Sorted(maps.Values(left)); len(left) == 0 {
		check.Detail = "every node had freed all blocks " + prose.Duration(time.Since(deleted)) + " after the data was deleted"
	}
	return check
}
