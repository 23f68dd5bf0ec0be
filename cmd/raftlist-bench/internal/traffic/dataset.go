package traffic

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/raftlist-bench/internal/rig"
)

// Family is a kind of data, and the operations to measure on it.
type Family struct {
	Name string
	// fill adds the members from first up to end.
	fill func(b *batch, d *Dataset, first, end int)
	// count is the command that gives a key's size, which no probe may change.
	count  string
	Probes []Probe
}

// Probe is an operation on member n. Unlike a step of throughput it is encoded
// anew each time, so that it reaches all of a large key and not one cached corner.
type Probe struct {
	Name string
	add  func(b *batch, d *Dataset, n int)
}

// Dataset is a family's data at one size, on servers that belong to the tool.
type Dataset struct {
	Family
	key, payload string
	size         int
	// DB is for a family that needs a database to itself. The others use database 0.
	DB     int
	serial atomic.Int64
}

func NewDataset(f Family, size int, payload string) *Dataset {
	return &Dataset{Family: f, key: fmt.Sprint(f.Name, ":", size), payload: payload, size: size}
}

// next gives a number that no member has had.
func (d *Dataset) next() int { return d.size + int(d.serial.Add(1)) }

// keyOf is for families that have a key for each member.
func (d *Dataset) keyOf(n int) string { return d.key + ":" + strconv.Itoa(n) }

const membersPerFill = 10_000

// Create fills the data in through each route.
func (d *Dataset) Create(ctx context.Context, routes ...rig.Route) error {
	for _, route := range routes {
		if err := d.createOn(ctx, route); err != nil {
			return fmt.Errorf("fill %s through %s: %w", d.key, route.Name, err)
		}
	}
	return nil
}

func (d *Dataset) createOn(ctx context.Context, route rig.Route) (err error) {
	s := NewScratch(route, Load{})
	defer s.Close(&err)
	conn, err := s.Dial(ctx, s.Addr)
	var b batch
	for first := 0; err == nil && ctx.Err() == nil && first < d.size; first += membersPerFill {
		d.fill(&b, d, first, min(first+membersPerFill, d.size))
		err = b.exchangeInTime(conn)
	}
	if err != nil {
		return err
	}
	return context.Cause(ctx)
}

func Flush(ctx context.Context, routes ...rig.Route) error {
	for _, route := range routes {
		if _, err := NewScratch(route, Load{}).Do(ctx, "FLUSHALL"); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dataset) Measure(p Probe) MeasureFunc {
	return func(ctx context.Context, route rig.Route, load Load) (Sample, error) {
		return d.MeasureDuring(ctx, p, route, load, func(ctx context.Context) error { return rig.Sleep(ctx, load.Duration) })
	}
}

// MeasureDuring has every client repeat the probe on random members until wait returns.
func (d *Dataset) MeasureDuring(ctx context.Context, p Probe, route rig.Route, load Load, wait func(context.Context) error) (_ Sample, err error) {
	s := NewScratch(route, load)
	defer s.Close(&err)
	for i := range load.Clients {
		if _, err := s.Dial(ctx, route.Addrs[i%len(route.Addrs)]); err != nil {
			return Sample{}, err
		}
	}
	var (
		latencies  Histogram
		operations atomic.Int64
		over       atomic.Bool
	)
	group, running := errgroup.WithContext(ctx)
	start := time.Now()
	group.Go(func() error { defer over.Store(true); return wait(running) })
	for _, conn := range s.conns {
		group.Go(func() error {
			var b batch
			for more := true; more; more = !over.Load() {
				for len(b.wanted) < load.Pipeline {
					p.add(&b, d, rand.IntN(d.size))
					operations.Add(1)
				}
				sent := time.Now()
				if err := b.exchangeInTime(conn); err != nil {
					return err
				}
				latencies.Record(time.Since(sent))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Sample{}, err
	}
	result := latencies.sample(float64(operations.Load()) / time.Since(start).Seconds())
	if d.count != "" {
		err = s.expect(ctx, d.size, d.count, d.key)
	}
	return result, err
}

// Names reports whether the probe runs a command.
func (p Probe) Names(command string) bool {
	return slices.Contains(strings.Fields(p.Name), strings.ToUpper(strings.TrimSpace(command)))
}
