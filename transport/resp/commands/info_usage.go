package commands

import (
	"runtime/metrics"
	"syscall"

	"github.com/prometheus/procfs"

	"raftlist/fsm/pubsub"
)

func (r *report) cpu() {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		r.line("used_cpu_sys:%d.%06d", usage.Stime.Sec, usage.Stime.Usec)
		r.line("used_cpu_user:%d.%06d", usage.Utime.Sec, usage.Utime.Usec)
	}
}

// processMemory compares resident memory with the heap, as Redis does. used_memory would not do, since it is the data alone.
func (r *report) processMemory() {
	r.bytes("total_system_memory", r.status.MemoryBytes)
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	allocated := int64(heap[0].Value.Uint64())
	r.line("allocator_allocated:%d", allocated)
	if resident, err := residentBytes(); err == nil {
		r.bytes("used_memory_rss", resident)
		r.line("mem_fragmentation_ratio:%.2f", float64(resident)/float64(allocated))
		r.line("mem_fragmentation_bytes:%d", resident-allocated)
	}
}

// residentBytes fails without Linux's /proc.
func residentBytes() (int64, error) {
	process, err := procfs.Self()
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return int64(stat.ResidentMemory()), err
}

func (r *report) activity() {
	counters, activity := &r.node.Counters, r.status.Activity
	r.line("total_net_input_bytes:%d", counters.Traffic.In.Load())
	r.line("total_net_output_bytes:%d", counters.Traffic.Out.Load())
	// CONFIG RESETSTAT may have run since the status was taken.
	r.line("keyspace_hits:%d", max(activity.Hits-counters.uncounted.hits.Load(), 0))
	r.line("keyspace_misses:%d", max(activity.Misses-counters.uncounted.misses.Load(), 0))
	r.line("expired_keys:%d", max(activity.ExpiredKeys-counters.uncounted.expiredKeys.Load(), 0))
	r.line("pubsub_channels:%d", r.node.Hub.Topics(pubsub.ByChannel))
	r.line("pubsub_patterns:%d", r.node.Hub.Topics(pubsub.ByPattern))
	r.line("pubsubshard_channels:%d", r.node.Hub.Topics(pubsub.ByShard))
}
