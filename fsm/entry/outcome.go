package entry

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
	Holds bool
}

// Encode returns the outcome as it travels from the leader.
func (o *Outcome) Encode() []byte {
	size := 40
	for _, run := range o.Runs {
		size += len(run.Replies) + 8
	}
	out := appendUints(make([]byte, 0, size), o.ID.Node, o.ID.Boot, o.ID.Seq, uint64(len(o.Runs)))
	for _, run := range o.Runs {
		out = appendUints(appendBytes(appendUints(out, uint64(run.Done)), run.Replies), bit(run.Parked), uint64(run.TimeoutMillis), bit(run.Holds))
	}
	out = appendUints(out, uint64(len(o.Served)))
	for _, served := range o.Served {
		out = appendUints(appendBytes(appendUints(out, served.Conn), served.Reply), bit(served.Holds))
	}
	return out
}

// DecodeOutcome decodes an outcome, which then points into encoded.
func DecodeOutcome(encoded []byte) (Outcome, error) {
	c := cursor{rest: encoded}
	o := Outcome{ID: BatchID{c.uint(), c.uint(), c.uint()}}
	o.Runs = make([]RunOutcome, c.count())
	for i := range o.Runs {
		o.Runs[i] = RunOutcome{int(c.uint()), c.bytes(), c.uint() != 0, int64(c.uint()), c.uint() != 0}
	}
	for range c.count() {
		o.Served = append(o.Served, Served{c.uint(), c.bytes(), c.uint() != 0})
	}
	return o, c.finish()
}
