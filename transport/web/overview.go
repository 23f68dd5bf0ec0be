package web

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"sync"
	"time"

	"raftlist/fsm/entry"
	"raftlist/fsm/types/queue"
)

const (
	// MaxQueues bounds the deepest queues on the page and in the metrics, and again the failing ones.
	MaxQueues = 100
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
	Keys                             int
	Clients, BlockedClients          int
	Members                          []Member
	Queues                           []Queue
}

// Member is one member of the cluster. Lag is in entries. It and Supports, the newest version, are known only if the member is up.
type Member struct {
	Name, Address, PeerAddress, Role string
	Up                               bool
	Lag                              uint64
	Supports                         entry.Version
}

// Queue is a list or queue, with a name that is fit to show.
type Queue struct {
	queue.Stats
	// Name hides the key's own.
	Name string
}

// NewQueue names a queue in printable text of bounded length. No two keys get the same name.
func NewQueue(stats queue.Stats) Queue {
	quoted := strconv.Quote(stats.Name[:min(len(stats.Name), maxNameBytes)])
	name := quoted[1 : len(quoted)-1]
	if len(stats.Name) > maxNameBytes {
		// Quote never writes this escape.
		name += fmt.Sprintf(`\…%.16x`, sha256.Sum256([]byte(stats.Name)))
	}
	return Queue{stats, name}
}

type recentOverview struct {
	node Node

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
		r.overview = r.node.Overview(ctx)
		r.taken = time.Now()
	}
	return r.overview
}
