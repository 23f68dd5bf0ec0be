package web

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"raftlist/fsm/block"
	"raftlist/fsm/entry"
	"raftlist/fsm/types/queue"
	"raftlist/fsm/types/stream"
)

const (
	// MaxQueues bounds the deepest queues in the metrics, and again the failing ones.
	MaxQueues = 100
	// MaxStreams bounds the streams in the metrics, and MaxGroups all their groups.
	MaxStreams = 100
	MaxGroups  = 500
	// An overview is reused for this long, so that many readers cost no more than one.
	overviewLife    = 500 * time.Millisecond
	overviewTimeout = time.Second
	maxNameBytes    = 128
)

// Overview is the cluster as one node sees it.
type Overview struct {
	Name, Version                    string
	ClusterVersion, SupportedVersion entry.Version
	UnixMilli                        int64
	Obstacles                        []string
	HasLeader, Leading               bool
	Term, LeaderChanges              uint64
	CommitIndex, AppliedIndex        uint64
	SnapshotIndex                    uint64
	UsedBytes, MaxBytes              int64
	BacklogBytes, MaxBacklogBytes    int64
	Keys                             int
	Clients, BlockedClients          int
	Members                          []Member
	Queues                           []Queue
	// These are only in the metrics.
	FirstLogIndex uint64      `json:"-"`
	Streams       []Stream    `json:"-"`
	Blocks        block.Usage `json:"-"`
}

// Member is one member of the cluster. Lag is in entries. It and Supports, the newest version, are known only if the member is up.
type Member struct {
	Name, Address, PeerAddress, Role string
	Up, Voter                        bool
	Lag                              uint64
	Supports                         entry.Version
}

// Queue is a list or queue, with a name that is fit to show.
type Queue struct {
	queue.Stats
	// Name hides the key's own.
	Name string
}

// NewQueue names a queue.
func NewQueue(stats queue.Stats) Queue { return Queue{stats, printable(stats.Name)} }

// Stream is a stream whose name, and whose groups' names, are fit to show.
type Stream stream.Stats

// NewStream names a stream and its groups.
func NewStream(stats stream.Stats) Stream {
	stats.Name, stats.Groups = printable(stats.Name), slices.Clone(stats.Groups)
	for i, group := range stats.Groups {
		stats.Groups[i].Name = printable(group.Name)
	}
	return Stream(stats)
}

// printable gives a name as printable text of bounded length. No two names give the same text.
func printable(raw string) string {
	quoted := strconv.Quote(raw[:min(len(raw), maxNameBytes)])
	name := quoted[1 : len(quoted)-1]
	if len(raw) > maxNameBytes {
		// Quote never writes this escape.
		name += fmt.Sprintf(`\…%.16x`, sha256.Sum256([]byte(raw)))
	}
	return name
}

type recentOverview struct {
	take func(context.Context) Overview

	mu       sync.Mutex
	overview Overview
	taken    time.Time
}

func (r *recentOverview) get() Overview {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.taken) > overviewLife {
		ctx, cancel := context.WithTimeout(context.Background(), overviewTimeout)
		defer cancel()
		r.overview = r.take(ctx)
		r.taken = time.Now()
	}
	return r.overview
}
