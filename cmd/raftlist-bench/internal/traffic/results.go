package traffic

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"raftlist/cmd/raftlist-bench/internal/rig"
)

// Sample is the outcome of one measurement.
type Sample struct {
	Rate     float64 // operations a second; 0 where only latency is measured
	P50, P99 float64 // milliseconds
}

// Histogram counts durations in fixed memory, in buckets 1% apart.
type Histogram struct {
	counts [3000]atomic.Int64
}

const bucketsPerE = 100

// Record is safe for concurrent use.
func (h *Histogram) Record(d time.Duration) {
	bucket := int(math.Round(math.Log(float64(max(d, 1))) * bucketsPerE))
	h.counts[min(bucket, len(h.counts)-1)].Add(1)
}

// QuantileMillis is NaN if nothing was recorded.
func (h *Histogram) QuantileMillis(q float64) float64 {
	var total int64
	for i := range h.counts {
		total += h.counts[i].Load()
	}
	if total == 0 {
		return math.NaN()
	}
	rank := int64(math.Ceil(q * float64(total)))
	for bucket := 0; ; bucket++ {
		if rank -= h.counts[bucket].Load(); rank <= 0 {
			return math.Exp(float64(bucket)/bucketsPerE) / float64(time.Millisecond)
		}
	}
}

func (h *Histogram) sample(rate float64) Sample {
	return Sample{Rate: rate, P50: h.QuantileMillis(0.5), P99: h.QuantileMillis(0.99)}
}

// Table holds the samples of one workload by route.
type Table struct {
	routes  []string
	samples map[string]Series
}

func (t *Table) Add(route string, s Sample) {
	if t.samples == nil {
		t.samples = make(map[string]Series)
	}
	if t.samples[route] == nil {
		t.routes = append(t.routes, route)
	}
	t.samples[route] = append(t.samples[route], s)
}

// Median sorts the values.
func Median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// column is a heading and how to fill it from a route's medians.
type column struct {
	heading string
	format  string
	value   func(Sample) float64
}

func (t *Table) columns() []column {
	columns := []column{
		{"p50 ms", "%14.3f", func(s Sample) float64 { return s.P50 }},
		{"p99 ms", "%14.3f", func(s Sample) float64 { return s.P99 }},
	}
	compared := column{"p50 / Redis", "%14.2f", columns[0].value}
	if t.samples[t.routes[0]].Median().Rate > 0 {
		rate := column{"per second", "%14.0f", func(s Sample) float64 { return s.Rate }}
		columns = slices.Insert(columns, 0, rate)
		compared.heading, compared.value = "rate / Redis", rate.value
	}
	if t.samples[rig.RedisRoute] != nil {
		value, redis := compared.value, t.samples[rig.RedisRoute].Median()
		compared.value = func(s Sample) float64 { return value(s) / value(redis) }
		columns = append(columns, compared)
	}
	return columns
}

func (t *Table) String() string {
	width := len("through")
	for _, route := range t.routes {
		width = max(width, len(route))
	}
	var out strings.Builder
	columns := t.columns()
	fmt.Fprintf(&out, "  %-*s", width, "through")
	for _, column := range columns {
		fmt.Fprintf(&out, "%14s", column.heading)
	}
	for _, route := range t.routes {
		fmt.Fprintf(&out, "\n  %-*s", width, route)
		for _, column := range columns {
			fmt.Fprintf(&out, column.format, column.value(t.samples[route].Median()))
		}
	}
	return out.String() + "\n"
}
