package admin

import (
	"slices"
	"time"

	metrics "github.com/hashicorp/go-metrics/compat"

	"raftlist/transport/web"
)

// TimeRaft collects the durations that Raft measures anyway. It reports them to one sink for the whole process.
func TimeRaft() (*web.Timings, error) {
	timings := web.NewTimings()
	_, err := metrics.NewGlobal(&metrics.Config{TimerGranularity: time.Second, FilterDefault: true}, &raftSink{timings: timings})
	return timings, err
}

type raftSink struct {
	metrics.BlackholeSink
	timings *web.Timings
}

// AddSampleWithLabels implements metrics.MetricSink.
func (s *raftSink) AddSampleWithLabels(key []string, seconds float32, _ []metrics.Label) {
	is := func(words ...string) bool { return slices.Equal(key, words) }
	switch {
	case is("raft", "commitTime"):
		s.timings.Commit.Observe(float64(seconds))
	case is("log", "sync"):
		s.timings.Sync.Observe(float64(seconds))
	case is("raft", "snapshot", "persist"):
		s.timings.Snapshot.Observe(float64(seconds))
	case is("raft", "rpc", "installSnapshot"):
		s.timings.Install.Observe(float64(seconds))
	}
}
