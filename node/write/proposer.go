package write

import (
	"context"
	"slices"
	"time"

	"raftlist/fsm/entry"
	"raftlist/fsm/timers"
	"raftlist/node/replica"
	"raftlist/node/write/outbox"
	"raftlist/transport/pause"
)

const (
	// maxEntryBytes can be passed only by an entry of a single batch.
	maxEntryBytes = 8 << 20
	// A new leader gives nodes this long to link up before their waiters are passed over.
	// The previous leader gets less, since it has most likely died, and none if most voters had lost it.
	linkGrace           = 500 * time.Millisecond
	previousLeaderGrace = 50 * time.Millisecond
	// sharedLineWait is how long an entry waits for the batches of nodes that share a line.
	// Taking them one at a time would serve only a waiter or two per entry.
	sharedLineWait = 2 * time.Millisecond
	// Followers learn that an entry is committed from the next one, or else up to 400 ms later. When their
	// subscribers wait for it, an empty entry follows unless a real one comes within followUpTime.
	followUpTime = 500 * time.Microsecond
	// mixedClusterPause bounds a pause for a member that is catching up, while there may
	// be nodes of the first release. Those give a client an error after two seconds.
	mixedClusterPause = 250 * time.Millisecond
	// recheckTime bounds a sleep, because the wall clock may step during it.
	recheckTime = time.Second
)

// Log is Raft's log, on the leader.
type Log interface {
	AwaitApplied() error
	Propose(data []byte) error
}

// Replica is the state that the entries are applied to.
type Replica interface{ Lock() replica.State }

// Proposer makes the log's entries, one at a time. It runs once, within one term of leadership.
type Proposer struct {
	Self      uint64
	Log       Log
	Replica   Replica
	Outbox    *outbox.Outbox
	Followers *Followers
	// Version returns the version to stamp entries with.
	Version func() entry.Version
	// Throttle says how long to rest after an entry, so that a member that is catching up gains ground.
	Throttle func(entryBytes int, took time.Duration, stateBytes int64) time.Duration
	// PreviousLeader is the last node that this one followed, and LostLeader the one that most voters had lost. Either may be 0.
	PreviousLeader, LostLeader uint64

	clients linger
	began   time.Time
	// followUp is when an empty entry is due, or zero.
	followUp time.Time
	queue    []Batch
}

// needs are what the state asks of the leader, beside batches.
type needs struct {
	timers  entry.Time
	relied  []uint64
	awaited []entry.BatchID
	// audience says that subscribers on other nodes wait for the last entry.
	audience bool
	version  entry.Version
	// stateBytes leaves out the backlog: Throttle takes it for the room that a snapshot needs.
	stateBytes int64
}

// Run returns when ctx ends or an entry fails. Whether that entry was
// committed is then unknown, which is fine: its batches are sent again.
func (p *Proposer) Run(ctx context.Context) {
	p.began = time.Now()
	// The clock and the state's needs are right only once all earlier entries are applied.
	if p.Log.AwaitApplied() != nil {
		return
	}
	p.enqueueOwn(p.Outbox.InFlight())
	alarm := time.NewTimer(recheckTime)
	defer alarm.Stop()
	for ctx.Err() == nil {
		next := p.needs()
		absent, nextAbsence := p.absent(next.relied)
		sleep := min(p.untilDue(next.timers), nextAbsence, p.untilFollowUp(next.audience))
		p.clients.await(p.Outbox)
		p.enqueueOwn(p.Outbox.Next())
		p.queue = p.Followers.Take(p.queue)
		version := p.Version()
		if len(p.queue) == 0 && len(absent) == 0 && sleep > 0 && version == next.version {
			alarm.Reset(sleep)
			p.await(ctx, alarm.C)
			continue
		}
		p.followUp = time.Time{}
		p.awaitSharedLines(next.awaited)
		p.enqueueOwn(p.Outbox.NextAlong())
		data, began := entry.Encode(version, p.now(), absent, p.dequeue()), time.Now()
		if p.Log.Propose(data) != nil {
			return
		}
		if wait := p.Throttle(len(data), time.Since(began), next.stateBytes); wait > 0 {
			if version == entry.Oldest {
				wait = min(wait, mixedClusterPause)
			}
			pause.For(ctx, wait)
		}
	}
}

func (p *Proposer) await(ctx context.Context, alarm <-chan time.Time) {
	select {
	case <-p.Outbox.Ready():
	case <-p.Followers.changed:
	case <-alarm:
	case <-ctx.Done():
	}
}

func (p *Proposer) needs() needs {
	state := p.Replica.Lock()
	defer state.Unlock()
	m := state.Machine
	return needs{m.NextTimers(), m.Relied(), m.Awaited(), m.AudienceBeyond(p.Self), m.Version(), m.UsedBytes()}
}

func (p *Proposer) now() entry.Time {
	state := p.Replica.Lock()
	defer state.Unlock()
	return state.Now()
}

func (p *Proposer) untilFollowUp(audience bool) time.Duration {
	if !audience {
		return recheckTime
	}
	if p.followUp.IsZero() {
		p.followUp = time.Now().Add(followUpTime)
	}
	return time.Until(p.followUp)
}

func (p *Proposer) untilDue(next entry.Time) time.Duration {
	if next.Wall == timers.Never && next.Cluster == timers.Never {
		return recheckTime
	}
	now := p.now()
	return time.Duration(min(next.Wall-now.Wall, next.Cluster-now.Cluster, recheckTime.Milliseconds())) * time.Millisecond
}

// absent returns the nodes to mark absent now, and how soon a grace ends for another.
func (p *Proposer) absent(relied []uint64) (absent []uint64, next time.Duration) {
	next = recheckTime
	for _, node := range relied {
		if node == p.Self || p.Followers.Linked(node) {
			continue
		}
		grace := linkGrace
		if node == p.PreviousLeader {
			grace = previousLeaderGrace
		}
		if left := grace - time.Since(p.began); left > 0 && node != p.LostLeader && !p.Followers.lostSince(node, p.began) {
			next = min(next, left)
		} else {
			absent = append(absent, node)
		}
	}
	return absent, next
}

func (p *Proposer) awaitSharedLines(awaited []entry.BatchID) {
	if len(awaited) < 2 {
		return
	}
	missing := func(last entry.BatchID) bool {
		return p.Followers.Linked(last.Node) && !p.queued(last.Node)
	}
	for giveUp := time.After(sharedLineWait); slices.ContainsFunc(awaited, missing); {
		select {
		case <-p.Followers.changed:
			p.queue = p.Followers.Take(p.queue)
		case <-giveUp:
			return
		}
	}
}

func (p *Proposer) queued(node uint64) bool {
	return slices.ContainsFunc(p.queue, func(b Batch) bool { return b.Node == node })
}

func (p *Proposer) enqueueOwn(batch []byte) {
	if batch != nil {
		p.queue = append(p.queue, Batch{p.Self, batch})
	}
}

func (p *Proposer) dequeue() (batches [][]byte) {
	size := 0
	for _, next := range p.queue {
		if size += len(next.Encoded); size > maxEntryBytes && len(batches) > 0 {
			break
		}
		batches = append(batches, next.Encoded)
	}
	p.queue = slices.Delete(p.queue, 0, len(batches))
	return batches
}
