package web

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
)

// Timings take durations in seconds.
type Timings struct{ Commit, Sync, Snapshot, Install prometheus.Histogram }

// NewTimings returns empty histograms.
func NewTimings() *Timings {
	histogram := func(name, help string, least float64) prometheus.Histogram {
		return prometheus.NewHistogram(prometheus.HistogramOpts{Name: "raftlist_" + name, Help: help, Buckets: prometheus.ExponentialBuckets(least, 2, 16)})
	}
	return &Timings{
		Commit:   histogram("commit_duration_seconds", "Time until a majority has an entry on disk, measured on the leader.", 0.000125),
		Sync:     histogram("sync_duration_seconds", "Time to append to this node's log and sync it.", 0.000125),
		Snapshot: histogram("snapshot_duration_seconds", "Time to write a snapshot.", 0.01),
		Install:  histogram("snapshot_install_duration_seconds", "Time to receive and load a snapshot from the leader.", 0.01),
	}
}

func (t *Timings) collectors() []prometheus.Collector {
	return []prometheus.Collector{t.Commit, t.Sync, t.Snapshot, t.Install}
}

// overviewCollector turns an overview into metrics at each scrape.
type overviewCollector struct{ recent *recentOverview }

// Describe implements prometheus.Collector. It says nothing, as the series come and go.
func (overviewCollector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c overviewCollector) Collect(out chan<- prometheus.Metric) {
	o := c.recent.get()
	series{out, prometheus.Labels{"name": o.Name, "version": o.Version}}.gauge("node_info", "Always 1.", 1)
	s := series{out: out}
	s.gauge("cluster_version", "The version by whose rules the cluster runs.", float64(o.ClusterVersion))
	s.gauge("supported_version", "The newest cluster version that this node supports.", float64(o.SupportedVersion))
	s.gauge("ready", "Whether /readyz succeeds.", truth(len(o.Obstacles) == 0))
	s.gauge("has_leader", "Whether this node knows of a leader.", truth(o.HasLeader))
	s.gauge("is_leader", "Whether this node leads.", truth(o.Leading))
	s.gauge("term", "Raft's term, which each election raises.", float64(o.Term))
	s.counter("leader_changes_total", "Elections whose winner this node has learned of.", float64(o.LeaderChanges))
	s.gauge("commit_index", "The last entry that this node knows to be committed.", float64(o.CommitIndex))
	s.gauge("applied_index", "The last entry that this node has applied.", float64(o.AppliedIndex))
	s.gauge("first_log_index", "The oldest entry in this node's log.", float64(o.FirstLogIndex))
	s.gauge("snapshot_index", "The last entry in this node's snapshot.", float64(o.SnapshotIndex))
	s.gauge("memory_used_bytes", "Data that counts toward maxmemory.", float64(o.UsedBytes))
	s.gauge("memory_limit_bytes", "The maxmemory in force.", float64(o.MaxBytes))
	if o.MaxBacklogBytes > 0 {
		s.gauge("disk_used_bytes", "Data that counts toward maxdisk.", float64(o.BacklogBytes))
		s.gauge("disk_limit_bytes", "The maxdisk in force.", float64(o.MaxBacklogBytes))
	}
	s.gauge("keys", "Keys in all databases.", float64(o.Keys))
	s.gauge("clients", "Open client connections.", float64(o.Clients))
	s.gauge("clients_blocked", "Client connections that wait in line.", float64(o.BlockedClients))
	s.blocks(o.Blocks)
	for _, member := range o.Members {
		s := series{out, prometheus.Labels{"member": member.PeerAddress}}
		s.gauge("member_up", "Whether the member answers this node.", truth(member.Up))
		if member.Up {
			s.gauge("member_lag_entries", "Entries by which the member is behind.", float64(member.Lag))
		}
	}
	for _, q := range o.Queues {
		series{out, prometheus.Labels{"db": strconv.Itoa(q.DB), "queue": q.Name}}.queue(q)
	}
	for _, stream := range o.Streams {
		db := strconv.Itoa(stream.DB)
		series{out, prometheus.Labels{"db": db, "stream": stream.Name}}.gauge("stream_length", "Entries in the stream.", float64(stream.Length))
		for _, group := range stream.Groups {
			s := series{out, prometheus.Labels{"db": db, "stream": stream.Name, "group": group.Name}}
			s.gauge("stream_group_pending", "Entries that were delivered to the group and not acknowledged.", float64(group.Pending))
			if group.LagKnown {
				s.gauge("stream_group_lag", "Entries that the group has yet to read.", float64(group.Lag))
			}
		}
	}
}

// series writes metrics that share labels.
type series struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (s series) queue(q Queue) {
	s.gauge("queue_depth", "Elements in the list.", float64(q.Ready))
	s.gauge("queue_leases", "Elements out on lease.", float64(q.Leased))
	s.gauge("queue_delayed", "Elements that are not due yet.", float64(q.Delayed))
	s.gauge("queue_held", "Elements kept from their list by a key of another type.", float64(q.Held))
	s.gauge("queue_dead_letters", "The queue's elements in its dead-letter list.", float64(q.LikelyDead()))
	s.gauge("queue_waiters", "Clients in line, on all nodes.", float64(q.Waiting))
	s.gauge("queue_paused", "Whether consumers find the list empty.", truth(q.Paused))
	if !q.Terminal {
		s.gauge("queue_oldest_age_seconds", "How long the oldest element has been in the list.", float64(q.OldestMillis)/1000)
	}
	s.counter("queue_pushed_total", "Elements that entered the list.", float64(q.Pushed))
	s.counter("queue_popped_total", "Elements that left the list.", float64(q.Popped))
	s.counter("queue_taken_total", "Elements leased by Q.TAKE.", float64(q.Taken))
	s.counter("queue_acknowledged_total", "Leases ended by Q.ACK.", float64(q.Acknowledged))
	s.counter("queue_returned_total", "Elements that came back.", float64(q.Returned))
	s.counter("queue_dead_lettered_total", "Elements that became dead letters.", float64(q.DeadLettered))
}

func (s series) gauge(name, help string, value float64) {
	s.write(prometheus.GaugeValue, name, help, value)
}

func (s series) counter(name, help string, value float64) {
	s.write(prometheus.CounterValue, name, help, value)
}

func (s series) write(kind prometheus.ValueType, name, help string, value float64) {
	description := prometheus.NewDesc("raftlist_"+name, help, nil, s.labels)
	metric, err := prometheus.NewConstMetric(description, kind, value)
	if err != nil {
		metric = prometheus.NewInvalidMetric(description, err)
	}
	s.out <- metric
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
