// Package entry is the format of Raft log entries, of the batches in them and of their outcomes.
package entry

// Time is the leader's two clocks, in milliseconds.
type Time struct {
	// Wall is Unix time. It may step.
	Wall int64
	// Cluster runs only forward, and never faster than real time.
	Cluster int64
}

// Entry is one Raft log entry.
type Entry struct {
	Version Version
	Time    Time
	// Absent lists the nodes that the leader no longer hears from.
	Absent  []uint64
	Batches []Batch
}

// Encode makes an entry of batches that Batch.Encode returned.
func Encode(version Version, now Time, absent []uint64, batches [][]byte) []byte {
	size := 32 + 10*len(absent)
	for _, batch := range batches {
		size += len(batch) + 5
	}
	out := appendUints(make([]byte, 0, size), uint64(version), uint64(now.Wall), uint64(now.Cluster), uint64(len(absent)))
	out = appendUints(appendUints(out, absent...), uint64(len(batches)))
	for _, batch := range batches {
		out = appendBytes(out, batch)
	}
	return out
}

// Decode checks and decodes an entry, which then points into encoded.
func Decode(encoded []byte) (Entry, error) {
	c := cursor{rest: encoded}
	version, err := c.version(Newest)
	if err != nil {
		return Entry{}, err
	}
	e := Entry{Version: version, Time: Time{int64(c.uint()), int64(c.uint())}}
	for range c.count() {
		e.Absent = append(e.Absent, c.uint())
	}
	for range c.count() {
		batch, err := DecodeBatch(c.bytes())
		if err != nil {
			return Entry{}, err
		}
		e.Batches = append(e.Batches, batch)
	}
	return e, c.finish()
}
