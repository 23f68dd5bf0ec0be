// Package space tells the cluster how much room a node's disk has for data. The default limits follow the smallest.
package space

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/quota"
	"raftlist/node/replica"
	"raftlist/node/store"
	"raftlist/transport/pause"
)

const (
	checkInterval = 5 * time.Second
	// A check looks at every file, and a terabyte has 250,000. So it rests so many times as long as it took, up to a bound.
	restFactor       = 100
	maxCheckInterval = time.Minute
	// versionInterval is how soon the first report follows a rise of the cluster's version.
	versionInterval = 100 * time.Millisecond
	// A change by less than one part in so many is not reported, so an idle cluster writes nothing.
	changeParts = 8
)

// Dir is the node's data directory.
type Dir interface {
	CapacityBytes() (int64, error)
	Version() entry.Version
}

// Reporter reports for one node.
type Reporter struct {
	Self    uint64
	Dir     Dir
	Replica interface{ Summary() *replica.Summary }
	Outbox  interface{ Report(entry.Ops) }
	Logger  *slog.Logger
}

// Measure returns the directory's room for data, or 0 if it cannot tell.
func (r Reporter) Measure() int64 {
	capacity, err := r.Dir.CapacityBytes()
	if err != nil {
		r.Logger.Warn("could not measure the disk, so the limits stay as they are", "error", err)
		return 0
	}
	return max(capacity-store.LogRoomBytes(capacity), capacity/2, 1)
}

// Start must come before the node's first batch, which then has the report ahead of any client's command. It also
// passes on what other nodes told while the cluster formed, so that a small disk counts before its own node has spoken.
func (r Reporter) Start(ctx context.Context, heard map[uint64]int64) {
	wait := versionInterval
	if r.Dir.Version() >= quota.DiskSince {
		var ops entry.Ops
		for _, node := range slices.Sorted(maps.Keys(heard)) {
			ops = ops.Append(fsm.DiskReport(node, heard[node]))
		}
		r.Outbox.Report(ops.Append(fsm.DiskReport(r.Self, r.Measure())))
		wait = checkInterval
	}
	go func() {
		for pause.For(ctx, wait) {
			if began := time.Now(); r.check() {
				wait = min(max(restFactor*time.Since(began), checkInterval), maxCheckInterval)
			}
		}
	}()
}

// check reports the disk unless the cluster knows it well enough. It returns false if the cluster's version has no reports.
func (r Reporter) check() bool {
	shown := r.Replica.Summary()
	if shown.Version < quota.DiskSince {
		return false
	}
	known, now := shown.Member(r.Self).DiskBytes, r.Measure()
	if now > 0 && max(now-known, known-now) > known/changeParts {
		r.Outbox.Report(entry.Ops(nil).Append(fsm.DiskReport(r.Self, now)))
	}
	return true
}
