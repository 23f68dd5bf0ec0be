package traffic

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"raftlist/cmd/internal/respclient"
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

// NewDataset describes data that Create has yet to fill in.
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

// Flush deletes all data behind each route.
func Flush(ctx context.Context, routes ...rig.Route) error {
	for _, route := range routes {
		if _, err := NewScratch(route, Load{}).Do(ctx, "FLUSHALL"); err != nil {
			return err
		}
	}
	return nil
}

// Measure is MeasureDuring for the load's duration.
func (d *Dataset) Measure(p Probe) MeasureFunc {
	return func(ctx context.Context, route rig.Route, load Load) (Sample, error) {
		return d.MeasureDuring(ctx, p, route, load, func(ctx context.Context) error { return rig.Sleep(ctx, load.Duration) })
	}
}

// Names reports whether the probe runs a command.
func (p Probe) Names(command string) bool {
	return slices.Contains(strings.Fields(p.Name), strings.ToUpper(strings.TrimSpace(command)))
}

// MeasureDuring has every client repeat the probe on random members until wait returns.
func (d *Dataset) MeasureDuring(ctx context.Context, p Probe, route rig.Route, load Load, wait func(context.Context) error) (_ Sample, err error) {
	s := NewScratch(route, load)
	defer s.Close(&err)
	clients, err := s.clients(ctx, route, load, func(conn *respclient.Conn) Client {
		var b batch
		return func() (operations int, err error) {
			for ; len(b.wanted) < load.Pipeline; operations++ {
				p.add(&b, d, rand.IntN(d.size))
			}
			return operations, b.exchangeInTime(conn)
		}
	})
	if err != nil {
		return Sample{}, err
	}
	result, err := flatOutDuring(ctx, clients, wait)
	if err == nil && d.count != "" {
		err = s.expect(ctx, d.size, d.count, d.key)
	}
	return result, err
}

// MeasureJobs is the job workload with each job on a random list of ManyLists.
func (d *Dataset) MeasureJobs(ctx context.Context, route rig.Route, load Load) (_ Sample, err error) {
	s := NewScratch(route, load)
	defer s.Close(&err)
	clients, err := s.clients(ctx, route, load, func(conn *respclient.Conn) Client {
		var pushes, moves, removals batch
		own := s.NewKey()
		return func() (int, error) {
			for range load.Pipeline {
				list := d.keyOf(rand.IntN(d.size))
				pushes.add(some(respclient.Integer), "RPUSH", list, d.payload)
				moves.add(bulk(d.payload), "LMOVE", list, own, "LEFT", "RIGHT")
				removals.add(integer(1), "LREM", own, "1", d.payload)
			}
			for _, b := range []*batch{&pushes, &moves, &removals} {
				if err := b.exchangeInTime(conn); err != nil {
					return 0, err
				}
			}
			return load.Pipeline, nil
		}
	})
	if err != nil {
		return Sample{}, err
	}
	return FlatOut(ctx, clients, load.Duration)
}
