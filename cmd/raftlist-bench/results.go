package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// sample is the outcome of one measurement.
type sample struct {
	rate     float64 // operations a second; 0 where only latency is measured
	p50, p99 float64 // milliseconds
}

// histogram counts durations in fixed memory, in buckets 1% apart.
type histogram struct {
	counts [3000]atomic.Int64
}

const bucketsPerE = 100

func (h *histogram) record(d time.Duration) {
	bucket := int(math.Round(math.Log(float64(max(d, 1))) * bucketsPerE))
	h.counts[min(bucket, len(h.counts)-1)].Add(1)
}

func (h *histogram) quantileMillis(q float64) float64 {
	var total int64
	for i := range h.counts {
		total += h.counts[i].Load()
	}
	rank := int64(math.Ceil(q * float64(total)))
	for bucket := 0; ; bucket++ {
		if rank -= h.counts[bucket].Load(); rank <= 0 {
			return math.Exp(float64(bucket)/bucketsPerE) / float64(time.Millisecond)
		}
	}
}

func (h *histogram) sample(rate float64) sample {
	return sample{rate: rate, p50: h.quantileMillis(0.5), p99: h.quantileMillis(0.99)}
}

// table holds the samples of one workload by route.
type table struct {
	routes  []string
	samples map[string][]sample
}

func (t *table) add(route string, s sample) {
	if t.samples == nil {
		t.samples = make(map[string][]sample)
	}
	if t.samples[route] == nil {
		t.routes = append(t.routes, route)
	}
	t.samples[route] = append(t.samples[route], s)
}

func (t *table) median(route string) sample {
	var rates, p50s, p99s []float64
	for _, s := range t.samples[route] {
		rates, p50s, p99s = append(rates, s.rate), append(p50s, s.p50), append(p99s, s.p99)
	}
	return sample{rate: median(rates), p50: median(p50s), p99: median(p99s)}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// column is a heading and how to fill it from a route's medians.
type column struct {
	heading string
	format  string
	value   func(sample) float64
}

func (t *table) columns() []column {
	columns := []column{
		{"p50 ms", "%14.3f", func(s sample) float64 { return s.p50 }},
		{"p99 ms", "%14.3f", func(s sample) float64 { return s.p99 }},
	}
	compared := column{"p50 / Redis", "%14.2f", columns[0].value}
	if t.median(t.routes[0]).rate > 0 {
		rate := column{"per second", "%14.0f", func(s sample) float64 { return s.rate }}
		columns = slices.Insert(columns, 0, rate)
		compared.heading, compared.value = "rate / Redis", rate.value
	}
	if t.samples[redisRoute] != nil {
		value, redis := compared.value, t.median(redisRoute)
		compared.value = func(s sample) float64 { return value(s) / value(redis) }
		columns = append(columns, compared)
	}
	return columns
}

func (t *table) String() string {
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
			fmt.Fprintf(&out, column.format, column.value(t.median(route)))
		}
	}
	return out.String() + "\n"
}
