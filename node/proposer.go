package node

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/timers"
	"raftlist/node/consensus"
	"raftlist/node/outbox"
	"raftlist/transport/pause"
)

const (
	// maxEntryBytes can be passed only by an entry of a single batch.
	maxEntryBytes = 8 << 20
	// A new leader gives nodes this long to link up before their waiters are passed over.
	// The previous leader gets less, since it has most likely died, and none if most voters had lost it.
	linkGrace           = 500 * time.Millisecond
	previousLeaderGrace = 50 * time.Millisecond
	// gatherTime is how long an entry waits for the batches of nodes that share a line.
	// Taking them one at a time would serve only a waiter or two per entry.
	gatherTime = 2 * time.Millisecond
	// Followers learn that an entry is committed from the next one, or else up to 400 ms later. When their
	// subscribers wait for it, an empty entry follows unless a real one comes within followUpTime.
	followUpTime = 500 * time.Microsecond
	// busyBatchBytes is a batch of several commands.
	busyBatchBytes = 512
	// mixedClusterPause bounds a pause for a member that is catching up, while there may
	// be nodes of the first release. Those give a client an error after two seconds.
	mixedClusterPause = 250 * time.Millisecond
	// recheckTime bounds a sleep, because the wall clock may step during it.
	recheckTime = time.Second
)

// proposer makes the log's entries during one term of leadership, one at a time.
type proposer struct {
	raft           *raft.Raft
	member         *consensus.Module
	replica        *replica
	outbox         *outbox.Outbox
	followers      *followers
	previousLeader uint64
	lostLeader     uint64

	clients, nodes gathering
	// busy are the nodes that sent many commands for the last entry, or the one before.
	busy, busyBefore []uint64

	began time.Time
	// followUp is when an empty entry is due, or zero.
	followUp time.Time
	queue    []forwarded
}

// agenda is what the state asks of the leader, beside batches.
type agenda struct {
	timers  entry.Time
	relied  []uint64
	awaited []entry.BatchID
	// audience says that subscribers on other nodes wait for the last entry.
	audience   bool
	version    entry.Version
	stateBytes int64
}

// lead returns when ctx ends or an entry fails. Whether that entry was
// committed is then unknown, which is fine: its batches are sent again.
func (p *proposer) lead(ctx context.Context) {
	p.began = time.Now()
	// The clock and the agenda are right only once all earlier entries are applied.
	if p.raft.Barrier(0).Error() != nil {
		return
	}
	p.enqueueOwn(p.outbox.InFlight())
	alarm := time.NewTimer(recheckTime)
	defer alarm.Stop()
	for ctx.Err() == nil {
		next := p.agenda()
		absent, nextAbsence := p.absent(next.relied)
		sleep := min(p.untilDue(next.timers), nextAbsence, p.untilFollowUp(next.audience))
		p.enqueueOwn(p.clients.next(p.outbox))
		p.queue = p.followers.take(p.queue)
		version := p.replica.dir.Version()
		if len(p.queue) == 0 && len(absent) == 0 && sleep > 0 && version == next.version {
			alarm.Reset(sleep)
			p.await(ctx, alarm.C)
			runtime.Gosched() // Lets connections that are about to submit get into this entry.
			continue
		}
		p.followUp = time.Time{}
		p.gather(next.awaited)
		p.gatherBusyNodes()
		p.enqueueOwn(p.outbox.NextAlong())
		data, began := entry.Encode(version, p.replica.now(), absent, p.dequeue()), time.Now()
		if p.raft.Apply(data, 0).Error() != nil {
			return
		}
		if wait := p.member.WriterPause(len(data), time.Since(began), next.stateBytes); wait > 0 {
			if version == entry.Oldest {
				wait = min(wait, mixedClusterPause)
			}
			pause.For(ctx, wait)
		}
	}
}

func (p *proposer) await(ctx context.Context, alarm <-chan time.Time) {
	select {
	case <-p.outbox.Ready():
	case <-p.followers.changed:
	case <-alarm:
	case <-ctx.Done():
	}
}

func (p *proposer) agenda() (a agenda) {
	p.replica.read(func(m *fsm.Machine) {
		a = agenda{m.NextTimers(), m.Relied(), m.Awaited(), m.AudienceBeyond(p.replica.self), m.Version(), m.UsedBytes()}
	})
	return a
}

func (p *proposer) untilFollowUp(audience bool) time.Duration {
	if !audience {
		return recheckTime
	}
	if p.followUp.IsZero() {
		p.followUp = time.Now().Add(followUpTime)
	}
	return time.Until(p.followUp)
}

func (p *proposer) untilDue(next entry.Time) time.Duration {
	if next.Wall == timers.Never && next.Cluster == timers.Never {
		return recheckTime
	}
	now := p.replica.now()
	return time.Duration(min(next.Wall-now.Wall, next.Cluster-now.Cluster, recheckTime.Milliseconds())) * time.Millisecond
}

// absent returns the nodes to mark absent now, and how soon a grace ends for another.
func (p *proposer) absent(relied []uint64) (absent []uint64, next time.Duration) {
	next = recheckTime
	for _, node := range relied {
		if node == p.replica.self || p.followers.linked(node) {
			continue
		}
		grace := linkGrace
		if node == p.previousLeader {
			grace = previousLeaderGrace
		}
		if left := grace - time.Since(p.began); left > 0 && node != p.lostLeader && !p.followers.lostSince(node, p.began) {
			next = min(next, left)
		} else {
			absent = append(absent, node)
		}
	}
	return absent, next
}

func (p *proposer) gather(awaited []entry.BatchID) {
	if len(awaited) < 2 {
		return
	}
	missing := func(last entry.BatchID) bool {
		return p.followers.linked(last.Node) && !p.queued(last.Node)
	}
	for giveUp := time.After(gatherTime); slices.ContainsFunc(awaited, missing); {
		select {
		case <-p.followers.changed:
			p.queue = p.followers.take(p.queue)
		case <-giveUp:
			return
		}
	}
}

// gatherBusyNodes keeps busy nodes from taking turns, each with an entry of its own.
func (p *proposer) gatherBusyNodes() {
	missing := func(node uint64) bool { return node != p.replica.self && !p.queued(node) }
	p.nodes.await(p.followers.changed, func() bool {
		p.queue = p.followers.take(p.queue)
		return slices.ContainsFunc(p.busy, missing) || slices.ContainsFunc(p.busyBefore, missing)
	})
	p.enqueueOwn(p.clients.next(p.outbox))
	p.busy, p.busyBefore = p.busyBefore[:0], p.busy
	for _, queued := range p.queue {
		if len(queued.batch) >= busyBatchBytes {
			p.busy = append(p.busy, queued.node)
		}
	}
}

func (p *proposer) queued(node uint64) bool {
	return slices.ContainsFunc(p.queue, func(b forwarded) bool { return b.node == node })
}

func (p *proposer) enqueueOwn(batch []byte) {
	if batch != nil {
		p.queue = append(p.queue, forwarded{p.replica.self, batch})
	}
}

func (p *proposer) dequeue() (batches [][]byte) {
	size := 0
	for _, next := range p.queue {
		if size += len(next.batch); size > maxEntryBytes && len(batches) > 0 {
			break
		}
		batches = append(batches, next.batch)
	}
	p.queue = slices.Delete(p.queue, 0, len(batches))
	return batches
}
