package stream

// direction is the order in which entries are visited.
type direction bool

const upwards, downwards direction = false, true

// nth returns the nth index from one up to but without another.
func (d direction) nth(n, from, to int) int {
	if d == downwards {
		return to - 1 - n
	}
	return from + n
}

// run is one or more adjacent entries, either in a chunk or sealed.
type run struct {
	// bound is at least the last id, and lower than the next run's first. A sealed run's is its last id.
	bound  entryID
	chunk  *chunk
	sealed *sealed
}

func (s *sealed) run() run { return run{bound: s.last, sealed: s} }

func (r run) firstID() entryID {
	if r.sealed != nil {
		return r.sealed.first
	}
	return r.chunk.slots[0].id
}

func (r run) lastID() entryID {
	if r.sealed != nil {
		return r.sealed.last
	}
	return r.chunk.slots[len(r.chunk.slots)-1].id
}

func (r run) length() int {
	if r.sealed != nil {
		return r.sealed.length
	}
	return len(r.chunk.slots)
}

// bytes is what the entries are charged.
func (r run) bytes() int64 {
	if r.sealed != nil {
		return r.sealed.bytes
	}
	return int64(len(r.chunk.slots)*entryCost + r.chunk.live)
}

func (r run) isWithin(s span) bool { return !r.firstID().before(s.first) && !s.last.before(r.lastID()) }

func (r run) overlaps(s span) bool { return !r.lastID().before(s.first) && !s.last.before(r.firstID()) }

// has reads no block for an id at either end, so never one that is a single large entry.
func (r run) has(id entryID) bool { return id == r.firstID() || id == r.lastID() || r.get(id) != nil }

func (r run) get(id entryID) body {
	if r.sealed != nil {
		return r.sealed.get(id)
	}
	if at := r.chunk.countBefore(id); at < len(r.chunk.slots) && r.chunk.slots[at].id == id {
		return r.chunk.body(r.chunk.slots[at])
	}
	return nil
}

// countIn reads a block only if the span ends inside it.
func (r run) countIn(s span) int {
	switch {
	case r.isWithin(s):
		return r.length()
	case !r.overlaps(s):
		return 0
	case r.sealed != nil:
		return r.sealed.countIn(s)
	}
	return max(r.chunk.countUpTo(s.last)-r.chunk.countBefore(s.first), 0)
}

// scan yields the entries in a span, and reports whether more are wanted.
func (r run) scan(s span, d direction, yield func(entryID, body) bool) bool {
	if r.sealed != nil {
		return r.sealed.scan(s, d, yield)
	}
	from, to := r.chunk.countBefore(s.first), r.chunk.countUpTo(s.last)
	for n := range to - from {
		if each := r.chunk.slots[d.nth(n, from, to)]; !yield(each.id, r.chunk.body(each)) {
			return false
		}
	}
	return true
}
