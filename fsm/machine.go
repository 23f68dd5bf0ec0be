// Package fsm is the deterministic state machine: the same entries give the same
// state and replies on every node. It has no clock, I/O or goroutine, and draws random numbers from the entry.
package fsm

import (
	"math"
	"math/rand/v2"
	"slices"

	"raftlist/fsm/entry"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/queue"
	"raftlist/fsm/reply"
)

// client names a connection anywhere in the cluster.
type client struct{ node, conn uint64 }

// Machine is the replicated state. It is not safe for concurrent use.
type Machine struct {
	commands *Table
	rules    *rules
	index    uint64
	now      entry.Time
	// cluster is the cluster's id, which receipts carry.
	cluster uint64
	settings
	members       members
	keys          *keyspace.Keyspace
	queues        *queues
	lines         lines
	scripts       *scripts
	subscriptions *subscriptions
	watches       watches

	seed   rand.PCG
	random *rand.Rand
	call   call
	reader entry.OpReader
	claims removedClaims
	trial  trial
}

// New returns the state before any entry.
func New() *Machine {
	m := &Machine{commands: table, rules: rulesByVersion[entry.Oldest], settings: defaultSettings(),
		queues: newQueues(), lines: newLines(), watches: newWatches(),
		scripts: newScripts(), subscriptions: newSubscriptions()}
	m.keys, m.claims.note = keyspace.New(observer{m}), m.claims.add
	m.random = rand.New(&m.seed)
	return m
}

type observer struct{ *Machine }

func (o observer) Changed(key keyspace.Key, kind keyspace.Kind) {
	o.watches.touch(key)
	o.lines.touch(lineKey{key, kind})
}

func (o observer) Removed(key keyspace.Key, kind keyspace.Kind) {
	o.watches.touch(key)
	// Removing a value of the wrong type is how users free the elements that it holds up.
	var freed []*queue.Hold
	if kind != keyspace.List {
		freed = slices.Collect(o.queues.find(key).Holds(queue.Stuck))
	}
	o.queues.drop(key)
	if o.trial.open {
		o.trial.log.Steps += len(freed) * (queueSteps + holdSteps + len(key.Name)/argumentBytesPerStep)
	}
	for _, h := range freed {
		o.queues.edit(key, o.now.Cluster, func(q *queue.Queue) { q.Add(h) })
	}
}

// answer gathers a batch's outcome while its entry is applied.
type answer struct {
	entry.Outcome
	batch  *entry.Batch
	member *member
	// out holds the replies to runs, and served those to waiters.
	out, served reply.Writer
	steps       int
}

func (a *answer) full() bool {
	return a.out.Size()+a.served.Size() >= batchReplyBytes || a.steps >= batchSteps
}

// Apply applies the entry at a log index. It returns the outcomes of those
// batches that were new and for which wanted is true; others cost no rendering.
func (m *Machine) Apply(index uint64, e entry.Entry, wanted func(entry.BatchID) bool) []entry.Outcome {
	m.index, m.now = index, entry.Time{Wall: e.Time.Wall, Cluster: max(m.now.Cluster, e.Time.Cluster)}
	m.rules = rulesByVersion[e.Version]
	m.seed.Seed(index, uint64(e.Time.Wall))
	m.subscriptions.effects = effects{}
	m.lines.retryStalled()
	for _, node := range e.Absent {
		if member := m.members.find(node); member != nil && !member.absent {
			member.absent, member.absentSince = true, m.now.Cluster
		}
	}
	answers := m.admit(e.Batches, wanted)
	for _, a := range answers {
		m.putBack(a)
	}
	m.endAbsentTies()
	m.fireTimers(timersPerEntry)
	before := m.timersSet()
	for _, a := range answers {
		m.runBatch(a)
	}
	// Commands pay for the timers they set, or a busy cluster would fall ever further behind.
	m.fireTimers(m.timersSet() - before)
	return m.conclude(answers)
}

// admit picks the batches that were never applied before, and applies their restarts and
// cancels. These come before all else, so that nothing is served to a client that is gone.
func (m *Machine) admit(batches []entry.Batch, wanted func(entry.BatchID) bool) (answers []*answer) {
	for i := range batches {
		batch := &batches[i]
		member := m.members.find(batch.ID.Node)
		if member == nil || member.answer != nil || !member.isNew(batch.ID) {
			continue
		}
		if batch.ID.Boot > member.Last.Boot {
			m.dropClients(member)
		}
		for _, cancel := range batch.Cancels {
			m.cancel(member, cancel)
		}
		if member.absent {
			member.absent, member.absentSince = false, 0
			m.lines.touchAllOf(member)
		}
		member.pops.forget()
		if member.Last = batch.ID; batch.Profile != nil {
			member.Profile, m.cluster = *batch.Profile, batch.Cluster
		}
		blank := reply.Writer{Discard: !wanted(batch.ID)}
		member.answer = &answer{Outcome: entry.Outcome{ID: batch.ID}, batch: batch, member: member, out: blank, served: blank}
		answers = append(answers, member.answer)
	}
	return answers
}

func (m *Machine) cancel(member *member, cancel entry.Cancel) {
	if w := member.waiters[cancel.Conn]; w != nil {
		m.lines.leave(w)
	}
	if cancel.Closed {
		m.watches.drop(client{member.Last.Node, cancel.Conn})
		m.subscriptions.drop(client{member.Last.Node, cancel.Conn})
		m.endTiedLeases(member.Last.Node, cancel.Conn, cancel.Conn)
	}
}

func (m *Machine) dropClients(member *member) {
	for _, w := range member.waitersInOrder() {
		m.lines.leave(w)
	}
	m.watches.dropNode(member.Last.Node)
	m.subscriptions.dropNode(member.Last.Node)
	m.endTiedLeases(member.Last.Node, 0, math.MaxUint64)
}

func (m *Machine) putBack(a *answer) {
	for ops := a.batch.PutBacks; len(ops) > 0; {
		var op entry.Op
		op, ops = m.reader.Next(ops)
		for _, command := range op.Commands {
			m.begin(client{node: a.ID.Node}, false, &reply.Writer{Discard: true}, puttingBack).dispatch(command)
		}
	}
}

func (m *Machine) runBatch(a *answer) {
	a.Runs = make([]entry.RunOutcome, len(a.batch.Runs))
	for i, run := range a.batch.Runs {
		a.Runs[i] = m.run(a, run)
	}
}

// run goes through one connection's ops until one waits or they have had their share.
func (m *Machine) run(a *answer, run entry.Run) (outcome entry.RunOutcome) {
	who, start := client{a.ID.Node, run.Conn}, a.out.Mark()
	sizeLimit, stepLimit := a.out.Size()+runReplyBytes, a.steps+runSteps
	for ops := run.Ops; len(ops) > 0 && a.out.Size() < sizeLimit && a.steps < stepLimit && !a.full(); outcome.Done++ {
		var op entry.Op
		op, ops = m.reader.Next(ops)
		wants, steps := m.runOp(who, op, &a.out)
		if a.steps += m.rules.turnSteps(steps, len(op.Commands)); wants != nil {
			m.park(newWaiter(a.member, run.Conn, op, wants))
			outcome.Parked, outcome.TimeoutMillis = true, wants.timeoutMillis
			break
		}
		m.serveWaiters()
	}
	outcome.Replies, outcome.Tail = RepliesSince(&a.out, start)
	outcome.Holds = m.holdsFor(who)
	return outcome
}

func (m *Machine) holdsFor(who client) bool {
	return m.watches.byClient[who] != nil || m.subscriptions.byClient[who] != nil || m.hasTiedLeases(who.node, who.conn, who.conn)
}

func (m *Machine) conclude(answers []*answer) (outcomes []entry.Outcome) {
	for _, a := range answers {
		a.member.answer = nil
		if !a.out.Discard {
			outcomes = append(outcomes, a.Outcome)
		}
	}
	// Arguments point into the entry, which should not outlive its turn.
	m.call, m.reader = call{}, entry.OpReader{}
	return outcomes
}

// Index is the log index of the last entry or membership change applied.
func (m *Machine) Index() uint64 { return m.index }

// Now is the time of the last entry.
func (m *Machine) Now() entry.Time { return m.now }
