package fsm

import (
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/fsm/wait"
)

// These limits change results, so changing one means a new version, and a place in its rules.
const (
	// A run stops once its replies pass runReplyBytes, and a batch once they pass
	// batchReplyBytes. The node submits the rest again.
	runReplyBytes   = 1 << 20
	batchReplyBytes = 32 << 20
	// Steps bound time as those bound memory. One is about the cost of passing over an element.
	runSteps       = 1 << 20
	batchSteps     = 8 << 20
	timersPerEntry = 1000
)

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
	m.setVersion(e.Version)
	m.seed.Seed(index, uint64(e.Time.Wall))
	m.subscriptions.ForgetEvents()
	m.lines.RetryStalled()
	if m.rules.SteersQueues {
		m.queues.BeginEntry(m.now, m.quota.MemoryLimit())
	}
	for _, node := range e.Absent {
		if member := m.members.find(node); member != nil && !member.absent {
			member.absent, member.absentSince = true, m.now.Cluster
		}
	}
	answers := m.admit(e.Batches, wanted)
	for _, a := range answers {
		m.putBack(a)
	}
	m.endAbsentLeases()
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
		if member == nil || member.answer != nil || !member.isNext(batch) {
			continue
		}
		if batch.ID.Boot > member.Last.Boot {
			m.dropClients(batch.ID.Node)
		}
		for _, cancel := range batch.Cancels {
			m.cancel(batch.ID, cancel)
		}
		if member.absent {
			member.absent, member.absentSince = false, 0
			m.lines.TouchNode(batch.ID.Node)
		}
		member.pops.begin(batch.Ahead)
		if member.Last = batch.ID; batch.Profile != nil {
			member.Profile, m.env.Cluster = *batch.Profile, batch.Cluster
			m.noteSmallest()
		}
		blank := reply.Writer{Discard: !wanted(batch.ID)}
		member.answer = &answer{ID: batch.ID, batch: batch, member: member, out: blank, served: blank}
		member.answer.out.Expected = member.expectedBytes
		answers = append(answers, member.answer)
	}
	return answers
}

func (m *Machine) putBack(a *answer) {
	for ops := a.batch.PutBacks; len(ops) > 0; {
		var op entry.Op
		op, ops = m.reader.Next(ops)
		for _, each := range op.Commands {
			m.dispatch(m.begin(command.Client{Node: a.ID.Node}, false, &reply.Writer{Discard: true}, command.PuttingBack), each)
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
	who, start := command.Client{Node: a.ID.Node, Conn: run.Conn}, a.out.Mark()
	sizeLimit, stepLimit := a.out.Size()+runReplyBytes, a.steps+runSteps
	for ops := run.Ops; len(ops) > 0 && a.out.Size() < sizeLimit && a.steps < stepLimit && !a.full(); outcome.Done++ {
		var op entry.Op
		if op, ops = m.reader.Next(ops); m.tracing.tracer != nil {
			m.traceOp(a.member, run.Conn, op)
		}
		wants, steps := m.runOp(who, op, &a.out)
		if a.steps += m.rules.turnSteps(steps, len(op.Commands)); wants != nil {
			m.lines.Park(a.member, who, op, wants)
			m.serveWaiters()
			outcome.Parked, outcome.TimeoutMillis = true, wants.TimeoutMillis
			break
		}
		m.serveWaiters()
	}
	outcome.Replies, outcome.Tail = RepliesSince(&a.out, start)
	outcome.Holds = m.holdsFor(who)
	return outcome
}

func (m *Machine) serveWaiters() { m.lines.Serve(m.now.Wall, m.resume) }

// resume runs a waiter's command again and reports whether that ended its wait.
func (m *Machine) resume(w *wait.Waiter) bool {
	a := m.members.find(w.Client.Node).answer
	if w.CancelledIn == a.ID {
		a.Served = append(a.Served, entry.Served{Conn: w.Client.Conn})
		return true
	}
	start := a.served.Mark()
	c := m.begin(w.Client, w.RESP3, &a.served, command.Alone)
	c.Ticket = w.Ticket
	m.dispatch(c, w.Command)
	if a.steps += m.rules.turnSteps(c.Steps, 1); c.Wants != nil {
		return false
	}
	head, tail := RepliesSince(&a.served, start)
	a.Served = append(a.Served, entry.Served{Conn: w.Client.Conn, Reply: head, Tail: tail, Holds: m.holdsFor(w.Client)})
	return true
}

func (m *Machine) conclude(answers []*answer) (outcomes []entry.Outcome) {
	for _, a := range answers {
		a.member.answer, a.member.expectedBytes = nil, a.out.NextExpected()
		if !a.out.Discard {
			outcomes = append(outcomes, a.Outcome)
		}
	}
	// Arguments point into the entry, which should not outlive its turn.
	m.call, m.reader = command.Call{}, entry.OpReader{}
	return outcomes
}

// RepliesSince returns what a run, or ReadLocally, has rendered since a mark. Either
// stops at runReplyBytes, so all that can be in the tail is the rest of the last reply.
func RepliesSince(out *reply.Writer, mark reply.Mark) (replies []byte, tail reply.Tail) {
	return out.Split(mark, 2*runReplyBytes) // A long integer takes more bytes than it counts for.
}
