package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// family is a kind of data, and the operations to measure on it.
type family struct {
	name string
	// fill adds the members from first up to end.
	fill func(b *batch, d *dataset, first, end int)
	// count is the command that gives a key's size, which no probe may change.
	count  string
	probes []probe
}

// probe is an operation on member n. Unlike a step of throughput it is encoded
// anew each time, so that it reaches all of a large key and not one cached corner.
type probe struct {
	name string
	add  func(b *batch, d *dataset, n int)
}

// dataset is a family's data at one size, on servers that belong to the tool.
type dataset struct {
	family
	key, payload string
	size         int
	// db is for a family that needs a database to itself. The others use database 0.
	db     int
	serial atomic.Int64
}

func newDataset(f family, size int, payload string) *dataset {
	return &dataset{family: f, key: fmt.Sprint(f.name, ":", size), payload: payload, size: size}
}

// next gives a number that no member has had.
func (d *dataset) next() int { return d.size + int(d.serial.Add(1)) }

// keyOf is for families that have a key for each member.
func (d *dataset) keyOf(n int) string { return d.key + ":" + strconv.Itoa(n) }

const membersPerFill = 10_000

// create fills the data in through each route.
func (d *dataset) create(ctx context.Context, routes ...route) error {
	for _, route := range routes {
		if err := d.createOn(ctx, route); err != nil {
			return fmt.Errorf("fill %s through %s: %w", d.key, route.name, err)
		}
	}
	return nil
}

func (d *dataset) createOn(ctx context.Context, route route) (err error) {
	s := newScratch(route, load{})
	defer s.close(&err)
	conn, err := s.dial(ctx, s.addr)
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

func flush(ctx context.Context, routes ...route) error {
	for _, route := range routes {
		if _, err := newScratch(route, load{}).do(ctx, "FLUSHALL"); err != nil {
			return err
		}
	}
	return nil
}

func (d *dataset) measure(p probe) measureFunc {
	return func(ctx context.Context, route route, load load) (sample, error) {
		return d.measureDuring(ctx, p, route, load, func(ctx context.Context) error { return sleep(ctx, load.Duration) })
	}
}

// measureDuring has every client repeat the probe on random members until wait returns.
func (d *dataset) measureDuring(ctx context.Context, p probe, route route, load load, wait func(context.Context) error) (_ sample, err error) {
	s := newScratch(route, load)
	defer s.close(&err)
	for i := range load.Clients {
		if _, err := s.dial(ctx, route.addrs[i%len(route.addrs)]); err != nil {
			return sample{}, err
		}
	}
	var (
		latencies  histogram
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
				latencies.record(time.Since(sent))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return sample{}, err
	}
	result := latencies.sample(float64(operations.Load()) / time.Since(start).Seconds())
	if d.count != "" {
		err = s.expect(ctx, d.size, d.count, d.key)
	}
	return result, err
}
