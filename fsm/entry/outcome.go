package entry

import "raftlist/fsm/reply"

// Outcome is what applying a batch gave.
type Outcome struct {
	ID BatchID
	// Runs has an item for each run of the copy that was applied: none if that copy was stripped.
	Runs []RunOutcome
	// Served are the node's waiters that got their reply, some perhaps parked by this very batch.
	Served []Served
}

// RunOutcome says how far a run got. The ops after that did not run.
type RunOutcome struct {
	// Done is the number of ops that Replies answers.
	Done    int
	Replies []byte
	// Tail has the rest of the last reply, if that is very large.
	Tail reply.Tail
	// Parked says that the next op waits in line, for TimeoutMillis or, if that is 0, for ever.
	Parked        bool
	TimeoutMillis int64
	// Holds says that the machine keeps something for the connection until told that it has closed.
	Holds bool
}

// Served is the reply that ends a connection's wait.
type Served struct {
	Conn  uint64
	Reply []byte
	Tail  reply.Tail
	Holds bool
}

// Cancelled reports whether the wait ended unserved instead, by a Cancel that was IfWanted.
func (s Served) Cancelled() bool { return len(s.Reply)+s.Tail.Len() == 0 }

// Size is at least the length of the encoded outcome.
func (o *Outcome) Size() int {
	const headerBytes, itemBytes = 50, 25 // The numbers at their longest.
	size := headerBytes
	for _, run := range o.Runs {
		size += len(run.Replies) + run.Tail.Len() + itemBytes
	}
	for _, served := range o.Served {
		size += len(served.Reply) + served.Tail.Len() + itemBytes
	}
	return size
}

// Encode returns the outcome as it travels from the leader, with each tail joined to its reply.
func (o *Outcome) Encode() []byte {
	out := appendUints(make([]byte, 0, o.Size()), o.ID.Node, o.ID.Boot, o.ID.Seq, uint64(len(o.Runs)))
	for _, run := range o.Runs {
		out = appendUints(appendReplies(appendUints(out, uint64(run.Done)), run.Replies, run.Tail), bit(run.Parked), uint64(run.TimeoutMillis), bit(run.Holds))
	}
	out = appendUints(out, uint64(len(o.Served)))
	for _, served := range o.Served {
		out = appendUints(appendReplies(appendUints(out, served.Conn), served.Reply, served.Tail), bit(served.Holds))
	}
	return out
}

func appendReplies(out, head []byte, tail reply.Tail) []byte {
	return tail.AppendTo(append(appendUints(out, uint64(len(head)+tail.Len())), head...))
}

// DecodeOutcome decodes an outcome, which then points into encoded.
func DecodeOutcome(encoded []byte) (Outcome, error) {
	c := cursor{rest: encoded}
	o := Outcome{ID: BatchID{c.uint(), c.uint(), c.uint()}}
	o.Runs = make([]RunOutcome, c.count())
	for i := range o.Runs {
		o.Runs[i] = RunOutcome{Done: int(c.uint()), Replies: c.bytes(), Parked: c.uint() != 0, TimeoutMillis: int64(c.uint()), Holds: c.uint() != 0}
	}
	for range c.count() {
		o.Served = append(o.Served, Served{Conn: c.uint(), Reply: c.bytes(), Holds: c.uint() != 0})
	}
	return o, c.finish()
}
