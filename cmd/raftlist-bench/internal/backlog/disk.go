package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/raftlist-bench/internal/report"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/transport/pause"
)

const diskSampleGap = 200 * time.Millisecond

// eachFile passes over the files that a running node deletes meanwhile.
func eachFile(dir string, visit func(path string, info fs.FileInfo) error) error {
	return filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			err = visit(path, info)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// diskMB counts allocated blocks, as du does.
func diskMB(node *localcluster.Node) (total float64, err error) {
	err = eachFile(node.DataDir, func(_ string, info fs.FileInfo) error {
		total += float64(info.Sys().(*syscall.Stat_t).Blocks) * 512 / 1e6
		return nil
	})
	return total, err
}

func freeBytes(dir string) (byteSize, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return 0, fmt.Errorf("free space in %s: %w", dir, err)
	}
	return byteSize(stat.Bavail) * byteSize(stat.Bsize), nil
}

// diskSample is the fullest node's disk and the jobs held, at one moment.
type diskSample struct{ usedMB, dataMB float64 }

func (r *run) sampleDisk() (diskSample, error) {
	data := float64(r.jobs.heldBytes.Load()) / 1e6
	used, err := r.servers.WorstNode(diskMB)
	return diskSample{used, data}, err
}

// diskBar allows so many times the data, and so much more.
type diskBar struct{ factor, extraMB float64 }

var mustDisk, goalDisk = diskBar{1.3, 1000}, diskBar{1.1, 256}

// share is how much of what the bar allows is in use.
func (b diskBar) share(s diskSample) float64 { return s.usedMB / (b.factor*s.dataMB + b.extraMB) }

func (b diskBar) String() string { return fmt.Sprintf("%g x data + %g MB", b.factor, b.extraMB) }

type diskWatch []diskSample

// of gives the background that takes the samples.
func (w *diskWatch) of(r *run) func(context.Context) error {
	return func(ctx context.Context) error {
		for more := true; more; more = pause.For(ctx, diskSampleGap) {
			sample, err := r.sampleDisk()
			if err != nil {
				return err
			}
			*w = append(*w, sample)
		}
		return nil
	}
}

// print gives a row to each bar, since their worst moments differ.
func (w diskWatch) print(r *run, during string) {
	for _, bar := range []diskBar{mustDisk, goalDisk} {
		worst := slices.MaxFunc(w, func(a, b diskSample) int { return cmp.Compare(bar.share(a), bar.share(b)) })
		bars := report.AtMost(1, report.None)
		if bar == goalDisk {
			bars = report.AtMost(report.None, 1)
		}
		r.print(fmt.Sprintf("disk in use over %s, %s", bar, during), bar.share(worst), "%.2f", bars,
			"at the worst moment, %.0f MB for %.0f MB of jobs", worst.usedMB, worst.dataMB)
	}
}

// awaitSpace times an idle cluster until its disks meet the goal for what is left.
func (r *run) awaitSpace(ctx context.Context, after string) error {
	const patience = 75 * time.Second
	for start := time.Now(); ; {
		sample, err := r.sampleDisk()
		if err != nil {
			return err
		}
		waited, outcome := time.Since(start), "idle until within"
		if goalDisk.share(sample) > 1 {
			if waited < patience {
				if err := rig.Sleep(ctx, diskSampleGap); err != nil {
					return err
				}
				continue
			}
			outcome = "gave up, still above"
		}
		r.print("space returns after the "+after, waited.Seconds(), "%.1f s", report.AtMost(60, report.None),
			"%s %s: %.0f MB for %.0f MB of jobs", outcome, goalDisk, sample.usedMB, sample.dataMB)
		return nil
	}
}
