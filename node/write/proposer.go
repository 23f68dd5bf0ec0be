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
	// Append puts entries in the order of the calls.
	Append(data []byte) Appended
	// NextSync returns a channel that receives when the leader's log has next been synced.
	NextSync() <-chan struct{}
	// Window is how many entries should be in flight.
	Window() int
}

// Replica is the state that the entries are applied to.
type Replica interface{ Lock() replica.State }

// Proposer makes the log's entries. It runs once, within one term of leadership.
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
	// announced is State.Announced as of the last entry that was made.
	announced uint64
	queue     []Batch
	flights   flights
	window    int
}

// needs are what the state asks of the leader, beside batches.
type needs struct {
	timers    entry.Time
	relied    []uint64
	awaited   []entry.BatchID
	announced uint64
	version   entry.Version
	// stateBytes leaves out the backlog: Throttle takes it for the room that a snapshot needs.
	stateBytes int64
}

// Run returns when ctx ends or an entry fails. Whether that entry was
// committed is then unknown, which is fine: its batches are sent again.
func (p *Proposer) Run(ctx context.Context) {
	p.began, p.flights = time.Now(), newFlights()
	// The clock and the state's needs are right only once all earlier entries are applied.
	if p.Log.AwaitApplied() != nil {
		return
	}
	for _, batch := range p.Outbox.InFlight() {
		p.enqueueOwn(batch)
	}
	alarm := time.NewTimer(recheckTime)
	defer alarm.Stop()
	for ctx.Err() == nil {
		next := p.needs()
		p.setWindow(next.version)
		absent, nextAbsence := p.absent(next.relied)
		sleep := min(p.untilDue(next.timers), nextAbsence, p.untilFollowUp(next.announced))
		p.clients.await(p.Outbox)
		p.enqueueOwn(p.Outbox.Next())
		p.queue = p.Followers.Take(p.queue)
		version := p.Version()
		switch due := len(absent) > 0 || sleep <= 0 || version != next.version; {
		case len(p.queue) > 0, due && p.flights.count == 0:
			p.append(version, absent, next)
		case due: // An entry in flight may meet the need.
			alarm.Reset(recheckTime)
			p.await(ctx, alarm.C)
		default:
			alarm.Reset(sleep)
			p.await(ctx, alarm.C)
		}
		if p.land(ctx, next) != nil {
			return
		}
	}
}

// setWindow gives followers the leader's. An entry takes one batch of each node, so more would only queue here.
func (p *Proposer) setWindow(version entry.Version) {
	entries := 1
	if version > entry.Oldest {
		entries = min(p.Log.Window(), entry.MaxAhead)
	}
	if entries != p.window {
		p.window = entries
		p.Outbox.SetWindow(entries)
	}
	p.Followers.SetWindow(entries)
}

func (p *Proposer) append(version entry.Version, absent []uint64, next needs) {
	p.followUp, p.announced = time.Time{}, next.announced
	p.awaitSharedLines(next.awaited)
	if !p.queued(p.Self) { // A second batch would need another entry, and so on for ever.
		p.enqueueOwn(p.Outbox.NextAlong())
	}
	data := entry.Encode(version, p.now(), absent, p.dequeue())
	p.flights.start(p.Log, data, p.window)
}

// land takes the entries that are applied, and waits for more until there is room in the window.
func (p *Proposer) land(ctx context.Context, next needs) error {
	for l := range p.flights.landed(ctx, p.window) {
		if l.err != nil {
			return l.err
		}
		if wait := p.Throttle(l.bytes, l.took, next.stateBytes); wait > 0 {
			if next.version == entry.Oldest {
				wait = min(wait, mixedClusterPause)
			}
			pause.For(ctx, wait)
		}
	}
	return nil
}

func (p *Proposer) await(ctx context.Context, alarm <-chan time.Time) {
	select {
	case <-p.Outbox.Ready():
	case <-p.Followers.changed:
	case l := <-p.flights.landings:
		p.flights.landings <- l // It is for land, and their order does not matter.
	case <-alarm:
	case <-ctx.Done():
	}
}

func (p *Proposer) needs() needs {
	state := p.Replica.Lock()
	defer state.Unlock()
	m := state.Machine
	return needs{m.NextTimers(), m.Relied(), m.Awaited(), state.Announced, m.Version(), m.UsedBytes()}
}

func (p *Proposer) now() entry.Time {
	state := p.Replica.Lock()
	defer state.Unlock()
	return state.Now()
}

func (p *Proposer) untilFollowUp(announced uint64) time.Duration {
	if announced == p.announced {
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
	if len(awaited) < 2 || p.window > 1 { // Entries that overlap need not wait for each other.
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
	return slices.ContainsFunc(p.queue, func(b Batch) bool { return b.ID.Node == node })
}

func (p *Proposer) enqueueOwn(batch []byte) {
	if batch != nil {
		p.queue = append(p.queue, Batch{ID: entry.BatchID{Node: p.Self}, Encoded: batch})
	}
}

// dequeue takes an entry's batches. An entry applies only one of each node.
func (p *Proposer) dequeue() (batches [][]byte) {
	size, nodes := 0, make([]uint64, 0, 8)
	p.queue = slices.DeleteFunc(p.queue, func(next Batch) bool {
		if slices.Contains(nodes, next.ID.Node) {
			return false
		}
		if size += len(next.Encoded); size > maxEntryBytes && len(batches) > 0 {
			return false
		}
		batches, nodes = append(batches, next.Encoded), append(nodes, next.ID.Node)
		return true
	})
	return batches
}
