package entry

// BatchID names a batch. Boot rises with each start of the node, and Seq with each batch of that start.
type BatchID struct{ Node, Boot, Seq uint64 }

// Profile is what a node tells the cluster about itself, in the first batch of each start.
type Profile struct {
	Name string
	// Address is where clients reach the node.
	Address     string
	MemoryBytes int64
}

// Cancel ends a connection's wait.
type Cancel struct {
	Conn uint64
	// Closed also releases everything else that the connection holds.
	Closed bool
	// IfWanted ends the wait only if this batch's entry would serve it. It is new in version 2.
	IfWanted bool
}

// Run is the ops that one connection has ready, in order.
type Run struct {
	Conn uint64
	Ops  Ops
}

// MaxAhead bounds Batch.Ahead, and so what the machine keeps of a member's recent batches.
const MaxAhead = 32

// Batch is everything that one node had ready.
type Batch struct {
	ID BatchID
	// Ahead is how many earlier batches the node had in flight when it made this one. It is 0 in version 1.
	Ahead   int
	Profile *Profile
	// Cluster, the cluster's id, comes only with a Profile.
	Cluster uint64
	Cancels []Cancel
	// PutBacks undo pops whose replies reached nobody. They are never refused or answered.
	PutBacks Ops
	Runs     []Run
}

// Encode returns the batch as it travels to the leader and stands in an entry.
func (b *Batch) Encode() []byte {
	size := 64 + len(b.PutBacks)
	for _, run := range b.Runs {
		size += len(run.Ops) + 12
	}
	out := make([]byte, 0, size)
	if b.Ahead == 0 {
		out = appendUints(out, loneBatchFormat)
	} else {
		out = appendUints(out, aheadBatchFormat, uint64(b.Ahead))
	}
	out = appendUints(out, b.ID.Node, b.ID.Boot, b.ID.Seq, bit(b.Profile != nil))
	if p := b.Profile; p != nil {
		out = appendUints(appendBytes(appendBytes(out, []byte(p.Name)), []byte(p.Address)), uint64(p.MemoryBytes), b.Cluster)
	}
	out = appendUints(out, uint64(len(b.Cancels)))
	for _, cancel := range b.Cancels {
		out = appendUints(out, cancel.Conn, bit(cancel.Closed)|bit(cancel.IfWanted)<<1)
	}
	out = appendUints(appendBytes(out, b.PutBacks), uint64(len(b.Runs)))
	for _, run := range b.Runs {
		out = appendBytes(appendUints(out, run.Conn), run.Ops)
	}
	return out
}

// DecodeBatch checks and decodes a batch, which then points into encoded.
func DecodeBatch(encoded []byte) (Batch, error) {
	c := cursor{rest: encoded}
	format, err := c.version(aheadBatchFormat)
	if err != nil {
		return Batch{}, err
	}
	var ahead uint64
	if format == aheadBatchFormat {
		if ahead = c.uint(); ahead == 0 || ahead > MaxAhead {
			return Batch{}, ErrMalformed
		}
	}
	b := Batch{ID: BatchID{c.uint(), c.uint(), c.uint()}, Ahead: int(ahead)}
	if c.uint() != 0 {
		b.Profile = &Profile{string(c.bytes()), string(c.bytes()), int64(c.uint())}
		b.Cluster = c.uint()
	}
	for range c.count() {
		conn, flags := c.uint(), c.uint()
		b.Cancels = append(b.Cancels, Cancel{Conn: conn, Closed: flags&1 != 0, IfWanted: flags&2 != 0})
	}
	b.PutBacks = c.ops()
	b.Runs = make([]Run, c.count())
	for i := range b.Runs {
		b.Runs[i] = Run{c.uint(), c.ops()}
	}
	return b, c.finish()
}
