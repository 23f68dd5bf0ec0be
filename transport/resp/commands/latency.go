package commands

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"raftlist/fsm/reply"
)

const (
	// spikeEvent is the only one of Redis's events that a node has.
	spikeEvent = "command"
	keptSpikes = 160
)

// spike is the longest wait that ended in one second.
type spike struct{ unixTime, millis int64 }

// spikes are what Redis calls the latency monitor.
type spikes struct {
	// thresholdMillis is 0 if nothing is recorded.
	thresholdMillis atomic.Int64

	mu sync.Mutex
	// history has the oldest first.
	history       []spike
	longestMillis int64
}

func (s *spikes) wants(took time.Duration) bool {
	threshold := s.thresholdMillis.Load()
	return threshold > 0 && took.Milliseconds() >= threshold
}

func (s *spikes) add(latest spike) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.longestMillis = max(s.longestMillis, latest.millis)
	if last := len(s.history) - 1; last >= 0 && s.history[last].unixTime == latest.unixTime {
		s.history[last].millis = max(s.history[last].millis, latest.millis)
	} else {
		s.history = append(s.history[max(len(s.history)+1-keptSpikes, 0):], latest)
	}
}

func (s *spikes) read() (history []spike, longestMillis int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.history), s.longestMillis
}

func (s *spikes) reset() (hadAny bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hadAny, s.history, s.longestMillis = len(s.history) > 0, nil, 0
	return hadAny
}

func latencyLatest(c *Call, _ [][]byte) {
	history, longest := c.Node.spikes.read()
	if len(history) == 0 {
		c.Out.Array(0)
		return
	}
	last := history[len(history)-1]
	c.Out.Array(1)
	c.Out.Array(4)
	c.Out.BulkString(spikeEvent)
	c.Out.Int(last.unixTime)
	c.Out.Int(last.millis)
	c.Out.Int(longest)
}

func latencyHistory(c *Call, args [][]byte) {
	var history []spike
	if string(args[2]) == spikeEvent {
		history, _ = c.Node.spikes.read()
	}
	c.Out.Array(len(history))
	for _, s := range history {
		c.Out.Array(2)
		c.Out.Int(s.unixTime)
		c.Out.Int(s.millis)
	}
}

func latencyReset(c *Call, args [][]byte) {
	named := len(args) == 2 || slices.ContainsFunc(args[2:], func(arg []byte) bool { return keyword(arg) == spikeEvent })
	c.Out.Bool(named && c.Node.spikes.reset())
}

// latencyHistogram takes a parent's name for all of its subcommands, and leaves out those with no timed call.
func latencyHistogram(c *Call, args [][]byte) {
	var histograms reply.Writer
	histograms.RESP3 = c.Out.RESP3
	names, count := map[string]bool{}, 0
	for _, arg := range args[2:] {
		if name := keyword(arg); c.Node.isPublic(name) {
			names[name] = true
		}
	}
	for _, command := range c.Node.public {
		parent, _, _ := strings.Cut(command.Name, "|")
		if (len(args) == 2 || names[command.Name] || names[parent]) && writeHistogram(&histograms, command) {
			count++
		}
	}
	c.Out.Map(count)
	c.Out.Raw(histograms.Bytes())
}

func (t *Table) isPublic(name string) bool {
	_, found := slices.BinarySearchFunc(t.public, name, func(c *Command, name string) int { return strings.Compare(c.Name, name) })
	return found
}

func writeHistogram(out *reply.Writer, command *Command) (wrote bool) {
	var calls int64
	var buckets [][2]int64
	for i := range command.Stats.timed {
		if n := command.Stats.timed[i].Load(); n > 0 {
			calls += n
			buckets = append(buckets, [2]int64{1 << i, calls})
		}
	}
	if calls == 0 {
		return false
	}
	out.BulkString(command.Name)
	out.Map(2)
	out.BulkString("calls")
	out.Int(calls)
	out.BulkString("histogram_usec")
	out.Map(len(buckets))
	for _, bucket := range buckets {
		out.Int(bucket[0])
		out.Int(bucket[1])
	}
	return true
}
