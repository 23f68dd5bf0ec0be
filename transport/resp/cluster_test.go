package resp

import (
	"bytes"
	"sync"
	"time"

	"raftlist/fsm"
	"raftlist/fsm/entry"
	"raftlist/fsm/pubsub"
	"raftlist/fsm/reply"
	"raftlist/transport/resp/commands"
	"raftlist/transport/resp/session"
)

// testCluster is one real machine, with no Raft around it.
type testCluster struct {
	mu      sync.Mutex
	machine *fsm.Machine
	seq     uint64
	parked  map[uint64]*testSession
	// script has the fates of the next submissions. After those, ops just run.
	script  []fate
	submits int
	// lapseNext has the next wait that is stopped lapse instead.
	lapseNext bool
	// watchesEnded counts the UNWATCH ops submitted.
	watchesEnded int
	open         int
	deliver      func([]pubsub.Event)
}

// fate is what becomes of one Submit.
type fate struct {
	// only, if above 0, is how many ops run.
	only int
	// none answers no op, and so asks for them again.
	none   bool
	ending session.Ending
	// arrived is closed at the Submit, which then waits for gate to close.
	arrived, gate chan struct{}
}

func gated() fate { return fate{arrived: make(chan struct{}), gate: make(chan struct{})} }

func newTestCluster() *testCluster {
	c := &testCluster{machine: fsm.New(), parked: map[uint64]*testSession{}}
	c.machine.SetMembers(1, []uint64{1})
	c.apply(entry.Batch{Profile: &entry.Profile{MemoryBytes: 4 << 30}})
	return c
}

func (c *testCluster) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

func (c *testCluster) plan(fates ...fate) { c.locked(func() { c.script = append(c.script, fates...) }) }

func (c *testCluster) count(counter *int) (n int) {
	c.locked(func() { n = *counter })
	return n
}

// apply needs c.mu. It gives sessions their results.
func (c *testCluster) apply(batch entry.Batch, submitters ...*testSession) {
	c.seq++
	batch.ID = entry.BatchID{Node: 1, Boot: 1, Seq: c.seq}
	e, err := entry.Decode(entry.Encode(entry.Newest, entry.Time{Wall: time.Now().UnixMilli()}, nil, [][]byte{batch.Encode()}))
	if err != nil {
		panic(err)
	}
	outcome := c.machine.Apply(c.seq+1, e, func(entry.BatchID) bool { return true })[0]
	if events := c.machine.Events(1); len(events) > 0 {
		c.deliver(events)
	}
	for i, run := range outcome.Runs {
		if run.Parked {
			c.parked[submitters[i].conn] = submitters[i]
		}
		submitters[i].results <- session.Result{Done: run.Done, Replies: run.Replies, Tail: run.Tail, Parked: run.Parked, Timeout: time.Duration(run.TimeoutMillis) * time.Millisecond}
	}
	for _, served := range outcome.Served {
		c.parked[served.Conn].results <- session.Result{Done: 1, Replies: served.Reply, Tail: served.Tail}
		delete(c.parked, served.Conn)
	}
}

// unpark needs c.mu.
func (c *testCluster) unpark(conn uint64, ending session.Ending) {
	if s := c.parked[conn]; s != nil {
		delete(c.parked, conn)
		c.apply(entry.Batch{Cancels: []entry.Cancel{{Conn: conn}}})
		s.results <- session.Result{Ending: ending}
	}
}

func (c *testCluster) Open(conn uint64) session.Session {
	c.locked(func() { c.open++ })
	return &testSession{testCluster: c, conn: conn, results: make(chan session.Result, 2)}
}

func (c *testCluster) Status() (status commands.Status) {
	c.locked(func() {
		status = commands.Status{Name: "one", Version: "test", State: "leader", Leader: "one", Term: 3, Voters: 1, AppliedIndex: 7, Data: c.machine.Stats()}
	})
	return status
}

func (c *testCluster) Digest() (index, digest uint64) { return 7, 0xabc }

type testSession struct {
	*testCluster
	conn    uint64
	results chan session.Result
}

func (s *testSession) Results() <-chan session.Result { return s.results }

func (s *testSession) Submit(ops entry.Ops) {
	var f fate
	s.locked(func() {
		s.submits++
		s.watchesEnded += bytes.Count(ops, []byte("unwatch"))
		if len(s.script) > 0 {
			f, s.script = s.script[0], s.script[1:]
		}
	})
	if f.gate == nil {
		s.run(ops, f)
		return
	}
	close(f.arrived)
	go func() {
		<-f.gate
		s.run(ops, f)
	}()
}

func (s *testSession) run(ops entry.Ops, f fate) {
	if f.ending != session.Answered || f.none {
		s.results <- session.Result{Ending: f.ending}
		return
	}
	if f.only > 0 {
		ops = ops[:len(ops)-len(ops.Skip(f.only))]
	}
	s.locked(func() { s.apply(entry.Batch{Runs: []entry.Run{{Conn: s.conn, Ops: ops}}}, s) })
}

func (s *testSession) StopWaiting() {
	s.locked(func() {
		ending := session.Stopped
		if s.lapseNext {
			ending, s.lapseNext = session.Lapsed, false
		}
		s.unpark(s.conn, ending)
	})
}

func (s *testSession) TimeOut() { s.StopWaiting() }

func (s *testSession) Query(entry.Ops) session.Result { return session.Result{} }

func (s *testSession) ReadLocally(ops entry.Ops) (result session.Result) {
	var out reply.Writer
	s.locked(func() { result.Done, _ = s.machine.ReadLocally(ops, entry.Time{Wall: time.Now().UnixMilli()}, &out) })
	result.Replies = out.Bytes()
	return result
}

func (s *testSession) PutBack(ops entry.Ops, rendered []byte) {
	op, _ := new(entry.OpReader).Next(ops)
	for _, putBack := range fsm.PutBacks(op, rendered) {
		s.locked(func() { s.apply(entry.Batch{PutBacks: putBack}) })
	}
}

func (s *testSession) Close() {
	s.locked(func() {
		if len(s.results) > 0 || s.parked[s.conn] != nil {
			panic("a session was closed with a result pending")
		}
		s.open--
		s.apply(entry.Batch{Cancels: []entry.Cancel{{Conn: s.conn, Closed: true}}})
	})
}
