package hraft

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
)

const (
	// A round trip is the shortest of one or two periods. Any single one may have waited for a processor.
	distancePeriod = 30 * time.Second
	// Another entry in flight must save minEntrySpacing, and the time of a sync, or it only queues at the disks.
	minEntrySpacing = 500 * time.Microsecond
	// MaxWindow bounds the entries in flight.
	MaxWindow = 8
	// syncWeight is about how many syncs the average covers.
	syncWeight = 64
)

// distance measures a leader's waits, and decides from them how many entries may be in flight.
// Followers answer heartbeats at once, so those time the network alone.
type distance struct {
	window   atomic.Int32
	syncTime atomic.Int64

	mu sync.Mutex
	// shortest has each follower's round trip in this period, and before in the one before.
	shortest, before map[raft.ServerID]time.Duration
	since            time.Time
}

// synced takes the time of one sync. Calls do not overlap. A rare stall counts little, since it is cut to twice the average.
func (d *distance) synced(took time.Duration) {
	average := time.Duration(d.syncTime.Load())
	d.syncTime.Store(int64(average + (min(took, 2*average+minEntrySpacing)-average)/syncWeight))
}

// answered takes the time of a heartbeat.
func (d *distance) answered(id raft.ServerID, took time.Duration, now time.Time, servers []raft.Server, self uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if now.Sub(d.since) > distancePeriod {
		d.shortest, d.before, d.since = map[raft.ServerID]time.Duration{}, d.shortest, now
	}
	if old, known := d.shortest[id]; !known || took < old {
		d.shortest[id] = took
	}
	spacing := max(minEntrySpacing, time.Duration(d.syncTime.Load()))
	// A window of one ends the pipelines and their connections, so it does not come back at the first slower sync.
	slack := spacing / 4
	if d.entries() > 1 {
		slack = spacing / 2
	}
	d.window.Store(int32(min((d.toMajority(servers, self)+slack)/spacing, MaxWindow)))
}

// toMajority is the round trip to the nearest majority. Early in a period, some followers have answered only in the one before.
func (d *distance) toMajority(servers []raft.Server, self uint64) (roundTrip time.Duration) {
	known := maps.Clone(d.shortest)
	for id, old := range d.before {
		if took, answered := known[id]; !answered || old < took {
			known[id] = old
		}
	}
	nearestFirst := slices.SortedFunc(maps.Keys(known), func(a, b raft.ServerID) int { return cmp.Compare(known[a], known[b]) })
	for nodes := []uint64{self}; len(nearestFirst) > 0 && !isMajority(servers, nodes); nearestFirst = nearestFirst[1:] {
		nodes, roundTrip = append(nodes, NodeID(nearestFirst[0])), known[nearestFirst[0]]
	}
	return roundTrip
}

func (d *distance) entries() int { return max(int(d.window.Load()), 1) }

// timedTransport tells distance of heartbeats.
type timedTransport struct {
	fullTransport
	distance *distance
	state    *state
}

// AppendEntries implements raft.Transport.
func (t timedTransport) AppendEntries(id raft.ServerID, address raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	began := time.Now()
	err := t.fullTransport.AppendEntries(id, address, request, response)
	if r := t.state.raft(); err == nil && isHeartbeat(request) && r != nil {
		now := time.Now()
		t.distance.answered(id, now.Sub(began), now, serversOf(r), t.state.self)
	}
	return err
}
