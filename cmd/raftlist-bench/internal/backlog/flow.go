package backlog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/report"
	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
	"raftlist/transport/pause"
)

// flow is jobs that moved in one direction.
type flow struct {
	bytes   byteSize
	seconds float64
}

func (f *flow) add(move func() (byteSize, error)) error {
	start := time.Now()
	moved, err := move()
	f.bytes, f.seconds = f.bytes+moved, f.seconds+time.Since(start).Seconds()
	return err
}

func (f flow) rateMB() float64 { return float64(f.bytes) / 1e6 / f.seconds }

// drained is jobs that were taken in one way, and what the bystanders saw meanwhile.
type drained struct {
	flow
	beside traffic.Histogram
}

func (d *drained) take(conn *respclient.Conn, q *queues, size byteSize, how taking, others *bystanders) error {
	others.latencies.Store(&d.beside)
	return d.add(func() (byteSize, error) { return q.take(conn, size, how) })
}

func (r *run) printP99(during string, with, without *traffic.Histogram) {
	ours, baseline := with.QuantileMillis(0.99), without.QuantileMillis(0.99)
	r.print("another queue's p99, "+during, ours/baseline, "%.2f", report.AtMost(2, 1.3),
		"%.1f ms against %.1f ms beside the same traffic in memory", ours, baseline)
}

func (r *run) refill(context.Context) error {
	if err := r.jobs.deleteAll(r.conn); err != nil {
		return err
	}
	_, err := r.jobs.push(r.conn, r.Size, true)
	r.full = true
	return err
}

// lateWrites is how long a node is given to write what it has put off.
const lateWrites = 2 * time.Second

func (r *run) fill(ctx context.Context) error {
	if err := r.jobs.deleteAll(r.conn); err != nil {
		return err
	}
	if err := r.warmUp(ctx, r.servers); err != nil {
		return err
	}
	var (
		first, between, rest flow
		latencies            traffic.Histogram
		disk                 diskWatch
		used                 rig.Usage
	)
	pushUpTo := func(size byteSize, f *flow) error {
		if size -= byteSize(r.jobs.heldBytes.Load()); size < r.Element {
			return nil
		}
		return f.add(func() (byteSize, error) { return r.jobs.push(r.conn, size, true) })
	}
	pushAll := func(context.Context) error {
		if err := pushUpTo(min(100e6, r.Size/10), &first); err != nil {
			return err
		}
		if err := pushUpTo(r.Size/10, &between); err != nil {
			return err
		}
		return pushUpTo(r.Size, &rest)
	}
	pushAndSettle := func(ctx context.Context) error {
		if err := rig.Meanwhile(ctx, newBystanders(r.leader.Addr, &latencies).run, pushAll); err != nil {
			return err
		}
		return rig.Sleep(ctx, lateWrites)
	}
	baseline, err := r.betweenBaselines(ctx, func() (err error) {
		used, err = rig.MostUsed(r.servers.Processes(), func() error { return rig.Meanwhile(ctx, disk.of(r), pushAndSettle) })
		return err
	})
	if err != nil {
		return err
	}
	r.full = true
	r.print("push rate in memory", baseline.pushed.rateMB(), "%.0f MB/s", report.Bars{}, "%s pushed and then drained, over and over", byteSize(inMemoryBytes))
	r.print("push rate from a tenth to full", rest.rateMB()/first.rateMB(), "%.2f", report.AtLeast(0.7, 0.9),
		"%.0f MB/s against %.0f MB/s for the first %s", rest.rateMB(), first.rateMB(), first.bytes)
	r.printP99("fill", &latencies, &baseline.besidePushes)
	r.print("bytes written for each pushed", used.WrittenBytes/float64(r.jobs.heldBytes.Load()), "%.2f", report.AtMost(2.5, 2.1),
		"%s of write_bytes in /proc/PID/io, until %v after the fill", byteSize(used.WrittenBytes), lateWrites)
	disk.print(r, "fill")
	return nil
}

// turnOver pushes and takes as much, resting so that a pipeline each way takes at least gap, until ctx ends.
func (r *run) turnOver(ctx context.Context, gap time.Duration) (moved flow, err error) {
	for err == nil && ctx.Err() == nil {
		err = moved.add(func() (byteSize, error) {
			next := time.Now().Add(gap)
			pushed, err := r.jobs.push(r.conn, pipelineBytes, false)
			if err == nil {
				_, err = r.jobs.take(r.conn, pushed, inBulk)
			}
			pause.For(ctx, time.Until(next))
			return pushed, err
		})
	}
	return moved, err
}

func (r *run) steady(ctx context.Context) error {
	var (
		moved flow
		disk  diskWatch
	)
	ctx, cancel := context.WithTimeout(ctx, r.Duration)
	defer cancel()
	err := rig.Meanwhile(ctx, disk.of(r), func(ctx context.Context) (err error) {
		moved, err = r.turnOver(ctx, 0)
		return err
	})
	if err == nil {
		r.print("steady flow", moved.rateMB(), "%.0f MB/s", report.Bars{}, "%s pushed at the tail and as much taken from the head", moved.bytes)
		disk.print(r, "steady")
	}
	return err
}

func (r *run) drain(ctx context.Context) error {
	var (
		drains [takings]drained
		used   rig.Usage
	)
	baseline, err := r.betweenBaselines(ctx, func() (err error) {
		if used, err = rig.MostUsed(r.servers.Processes(), func() error { return r.drainCold(ctx, &drains) }); err != nil {
			return err
		}
		// Deletions would slow the second half of the baseline.
		return r.awaitSpace(ctx, "drain")
	})
	if err != nil {
		return err
	}
	for how := range takings {
		cold, warm := &drains[how], &baseline.drains[how]
		r.print(fmt.Sprint("drain rate with a cold page cache, ", how), cold.rateMB()/warm.rateMB(), "%.2f", report.AtLeast(0.7, 0.9),
			"%.0f MB/s against %.0f MB/s in memory; %s checked, of %s read from storage", cold.rateMB(), warm.rateMB(), cold.bytes, byteSize(used.ReadBytes))
		r.printP99(fmt.Sprint("drain with ", how), &cold.beside, &warm.beside)
	}
	return nil
}

// drainCold takes an equal share of the backlog in each way.
func (r *run) drainCold(ctx context.Context, drains *[takings]drained) error {
	for _, node := range r.servers.Cluster.Nodes {
		if err := eachFile(node.DataDir, func(path string, _ fs.FileInfo) error { return evict(path) }); err != nil {
			return err
		}
	}
	r.full = false
	others := newBystanders(r.leader.Addr, &drains[0].beside)
	return rig.Meanwhile(ctx, others.run, func(context.Context) (err error) {
		for how := taking(0); how < takings && err == nil; how++ {
			err = drains[how].take(r.conn, r.jobs, r.jobs.drainable()/byteSize(takings-how), how, others)
		}
		return err
	})
}

func (r *run) delete(ctx context.Context) error { return r.remove(ctx, "delete", r.jobs.deleteAll) }

func (r *run) trim(ctx context.Context) error { return r.remove(ctx, "trim", r.jobs.keepLast) }

func (r *run) remove(ctx context.Context, name string, remove func(*respclient.Conn) error) error {
	r.full = false
	seconds, err := timed(func() error { return remove(r.conn) })
	if err != nil {
		return err
	}
	r.print(name+" of the backlog", seconds*1000, "%.1f ms", report.Bars{}, "one command for each queue, pipelined")
	return errors.Join(r.jobs.checkLengths(ctx, r.leader.Addr), r.awaitSpace(ctx, name))
}

// keepUp has another binary as its baseline, since a queue that keeps up should cost what it always did.
func (r *run) keepUp(ctx context.Context) error {
	if r.Baseline == "" {
		fmt.Println("| a queue that keeps up | not measured | | | | it needs --baseline |")
		return nil
	}
	return rig.WithServers(ctx, rig.Setup{Binary: r.Baseline, Dir: r.Setup.Dir}, false, func(before *rig.Servers) error {
		theirs, _, _, err := before.Routes(ctx)
		if err != nil {
			return err
		}
		const rounds = 20
		load, ours := traffic.StandardLoad(r.Duration/(2*rounds)), rig.Route{Name: "leader", Addrs: []string{r.leader.Addr}}
		load.Size = int(r.Element)
		load.Pipeline = max(1, min(load.Pipeline, pipelineBytes/load.Size/load.Clients))
		load.Clients = min(load.Clients, inMemoryBytes/load.Size)
		got, err := traffic.Rounds(ctx, rounds, traffic.Through(traffic.MovedJob().Measure, load, ours, theirs), r.servers, before)
		if err == nil {
			r.print("a queue that keeps up", got[0].RateOver(got[1]), "%.2f", report.AtLeast(0.95, 1),
				"RPUSH, LMOVE, LREM, %d x %d: %.0f/s against %.0f/s for --baseline", load.Clients, load.Pipeline, got[0].Median().Rate, got[1].Median().Rate)
		}
		return err
	})
}
