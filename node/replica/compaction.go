package replica

import (
	"context"
	"log/slog"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/node/consensus/hraft"

	"raftlist/node/store"
	"raftlist/transport/pause"
)

const (
	// So many entries stay after a snapshot however large they are, if the disk has the room.
	minTrailingEntries   = 8
	snapshotRetryPause   = time.Second
	garbageCheckInterval = time.Second
)

// logGrowth measures the log since the last snapshot. Raft's own trigger counts entries, whatever their size.
// A snapshot is due when the log has grown by the size of the resident state, which is what it writes, within the
// log's share of the disk. That keeps the cost of all snapshots linear in what is written.
type logGrowth struct {
	due chan struct{}

	mu             sync.Mutex
	bytes, entries int64
	stateBytes     int64
	shares         store.Shares
}

func newLogGrowth() *logGrowth {
	return &logGrowth{due: make(chan struct{}, 1), shares: store.SharesOf(math.MaxInt64)}
}

func (g *logGrowth) limit(shares store.Shares) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.shares = shares
}

func (g *logGrowth) threshold() int64 {
	return min(max(g.shares.MinGrowthBytes, g.stateBytes), g.shares.MaxGrowthBytes)
}

// add returns the growth at which a snapshot is due.
func (g *logGrowth) add(entryBytes int, stateBytes int64) (threshold int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.bytes += int64(entryBytes) + store.EntryOverheadBytes
	g.entries++
	g.stateBytes = stateBytes
	if threshold = g.threshold(); g.bytes >= threshold {
		g.wake()
	}
	return threshold
}

func (g *logGrowth) wake() {
	select {
	case g.due <- struct{}{}:
	default:
	}
}

func (g *logGrowth) reset() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.bytes, g.entries = 0, 0
}

// claim starts a new measurement if a snapshot is due, and says how many entries to keep.
func (g *logGrowth) claim() (trailingEntries uint64, due bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.entries == 0 || g.bytes < g.threshold() {
		return 0, false
	}
	entryBytes := g.bytes / g.entries
	trailingEntries = uint64(max(g.shares.TrailingBytes/entryBytes, min(minTrailingEntries, g.shares.MaxGrowthBytes/2/entryBytes), 1))
	g.bytes, g.entries = 0, 0
	return trailingEntries, true
}

func (r *Replica) footprint() footprint {
	stats := &r.Summary().Stats
	return footprint{residentBytes: stats.UsedBytes, backlogBytes: stats.BacklogBytes, sealedBytes: r.config.Blocks.SealedBytes()}
}

// Compact takes a snapshot, and so shortens the log or frees blocks, whenever one is due, until ctx ends.
func (r *Replica) Compact(ctx context.Context, log *hraft.Instance, shares func() store.Shares, logger *slog.Logger) {
	checks := time.NewTicker(garbageCheckInterval)
	defer checks.Stop()
	for rested := time.Now(); ; {
		woken := false
		r.growth.limit(shares())
		select {
		case <-r.growth.due:
			woken = true
		case <-checks.C:
		case <-ctx.Done():
			return
		}
		done := "took a snapshot and shortened the log"
		trailingEntries, due := r.growth.claim()
		if !due && (woken || time.Now().After(rested)) {
			// The log is left to its own measure, which goes on.
			done, trailingEntries = "took a snapshot to free blocks", math.MaxUint64
			due = !r.Restoring() && r.garbage.worthwhile(r.footprint(), r.config.Blocks.KeptBytes())
		}
		for due && ctx.Err() == nil {
			began := time.Now()
			err := takeSnapshot(log, trailingEntries)
			took := time.Since(began)
			if rested = time.Now().Add(garbageRest(took)); err == nil {
				logger.Info(done, "took", took.Round(time.Millisecond))
			}
			if due = err != nil && !isNeedless(err) && ctx.Err() == nil; due {
				logger.Warn("could not take a snapshot; trying again", "error", err)
				pause.For(ctx, max(snapshotRetryPause, took))
			}
		}
	}
}

// isNeedless goes by the text, which is all that Raft passes on of a sink's error.
func isNeedless(err error) bool {
	return err == raft.ErrNothingNewToSnapshot || strings.Contains(err.Error(), store.ErrOvertaken.Error())
}

func takeSnapshot(r *hraft.Instance, trailingEntries uint64) error {
	config := r.ReloadableConfig()
	config.TrailingLogs = trailingEntries
	if err := r.ReloadConfig(config); err != nil {
		return err
	}
	return r.Snapshot().Error()
}
