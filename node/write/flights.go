package write

import (
	"context"
	"iter"
	"time"

	"raftlist/fsm/entry"
)

// Appended waits until an entry is applied. After an error it may or may not be committed.
type Appended = func() error

// landing is the end of an entry's flight.
type landing struct {
	bytes int
	// took is the entry's share of its time, which it spent together with those ahead of it.
	took time.Duration
	err  error
}

// flights are the leader's entries that are not applied yet.
type flights struct {
	count, bytes int
	// landings has room for all, so nothing waits for a proposer that has returned.
	landings chan landing
	// syncing receives when the newest is on the leader's disk, and is nil after that. An entry made earlier
	// would wait for the disk in Raft's main loop, where it holds up commits and takes no more commands.
	// A barrier's sync can pass for the entry's, which costs only that wait.
	syncing <-chan struct{}
}

func newFlights() flights { return flights{landings: make(chan landing, entry.MaxAhead)} }

// start appends an entry. If that fills a window of one, it waits for the entry itself, which saves a hand-off.
func (f *flights) start(log Log, data []byte, window int) {
	f.syncing = log.NextSync()
	applied, bytes := log.Append(data), len(data)
	f.count, f.bytes = f.count+1, f.bytes+bytes
	began, sharing := time.Now(), time.Duration(f.count)
	land := func() {
		err := applied()
		f.landings <- landing{bytes, time.Since(began) / sharing, err}
	}
	if window == 1 {
		land()
	} else {
		go land()
	}
}

// landed yields the entries that have landed. Until there is room for another it waits, or until ctx ends.
func (f *flights) landed(ctx context.Context, window int) iter.Seq[landing] {
	return func(yield func(landing) bool) {
		for len(f.landings) > 0 || f.count >= window || f.bytes >= maxEntryBytes || f.count > 0 && f.syncing != nil {
			select {
			case <-f.syncing:
				f.syncing = nil
			case l := <-f.landings:
				if f.count, f.bytes = f.count-1, f.bytes-l.bytes; !yield(l) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}
