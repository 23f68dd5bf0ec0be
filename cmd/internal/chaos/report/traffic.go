package report

import (
	"math"
	"sync"
	"time"

	"raftlist/cmd/internal/chaos/workload"
)

const (
	plannedSlices    = 100
	shortestSlice    = 50 * time.Millisecond
	stepsPerDoubling = 4 // of the latency histogram, which starts at a microsecond
	latencySteps     = 27 * stepsPerDoubling
)

// Calls counts the clients' calls by how they ended.
type Calls struct{ OK, NotRun, Unknown int }

// Slice is the calls that ended in one stretch of time.
type Slice struct {
	Calls
	Median, Slowest time.Duration // of the answered ones
}

// Traffic is what the clients saw over a run.
type Traffic struct {
	Calls
	Step   time.Duration
	Slices []Slice
	Pause  time.Duration // the longest time in which no client got an answer
}

// Length is the time that the slices cover.
func (t Traffic) Length() time.Duration { return t.Step * time.Duration(len(t.Slices)) }

// Meter sums samples up as they come, so its size does not depend on the load.
type Meter struct {
	start time.Time

	mu         sync.Mutex
	traffic    Traffic
	latencies  [][latencySteps]int32
	lastAnswer time.Duration
}

// NewMeter makes a meter for a run that is to take about so long.
func NewMeter(start time.Time, planned time.Duration) *Meter {
	return &Meter{start: start, traffic: Traffic{Step: max(planned/plannedSlices, shortestSlice)}}
}

// Observe counts one call. It is safe for concurrent use.
func (m *Meter) Observe(sample workload.Sample) {
	m.mu.Lock()
	defer m.mu.Unlock()
	end := max(sample.End.Sub(m.start), 0)
	index := m.reach(end)
	slice := &m.traffic.Slices[index]
	switch sample.Ending {
	case workload.NotRun:
		slice.NotRun++
		m.traffic.NotRun++
	case workload.Unknown:
		slice.Unknown++
		m.traffic.Unknown++
	default:
		slice.OK++
		m.traffic.OK++
		latency := sample.End.Sub(sample.Start)
		slice.Slowest = max(slice.Slowest, latency)
		step := int(stepsPerDoubling * math.Log2(float64(max(latency.Microseconds(), 1))))
		m.latencies[index][min(step, latencySteps-1)]++
		m.traffic.Pause = max(m.traffic.Pause, end-m.lastAnswer)
		m.lastAnswer = max(m.lastAnswer, end)
	}
}

func (m *Meter) reach(at time.Duration) (index int) {
	index = int(at / m.traffic.Step)
	for len(m.traffic.Slices) <= index {
		m.traffic.Slices = append(m.traffic.Slices, Slice{})
		m.latencies = append(m.latencies, [latencySteps]int32{})
	}
	return index
}

// Rested says that the clients were held back until now, which is no pause of the cluster's.
func (m *Meter) Rested() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastAnswer = time.Since(m.start)
}

// Calls is the count so far.
func (m *Meter) Calls() Calls {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.traffic.Calls
}

// Traffic is the result for a load that was told to stop at end. Its totals
// include the calls that were still under way then.
func (m *Meter) Traffic(end time.Duration) Traffic {
	m.mu.Lock()
	defer m.mu.Unlock()
	whole := m.reach(end)
	traffic := m.traffic
	traffic.Pause = max(traffic.Pause, end-m.lastAnswer)
	traffic.Slices = make([]Slice, whole)
	for i, slice := range m.traffic.Slices[:whole] {
		slice.Median = min(median(m.latencies[i][:], slice.OK), slice.Slowest)
		traffic.Slices[i] = slice
	}
	return traffic
}

func median(histogram []int32, total int) time.Duration {
	seen := 0
	for step, count := range histogram {
		if seen += int(count); 2*seen >= total {
			return time.Duration(math.Exp2((float64(step)+0.5)/stepsPerDoubling) * float64(time.Microsecond))
		}
	}
	return 0
}
