package stream

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/keyspace"
)

// encode writes an id as its distance from an earlier one, which is mostly short.
func (a entryID) encode(w *codec.Writer, earlier entryID) {
	w.Uint(a.ms - earlier.ms)
	w.Uint(a.seq)
}

func decodeID(r *codec.Reader, earlier entryID) entryID {
	return entryID{earlier.ms + r.Uint(), r.Uint()}
}

// Encode writes the stream without a trace of its runs, unless the writer names blocks.
func (s *stream) Encode(w *codec.Writer) {
	s.last.encode(w, entryID{})
	s.maxDeleted.encode(w, entryID{})
	w.Int(s.added)
	if w.NamesBlocks() {
		s.encodeRuns(w)
	} else {
		s.encodeEntries(w, everything, s.length, entryID{})
	}
	w.Count(s.groups.Len())
	for _, g := range s.groups.Scan {
		g.encode(w)
	}
}

func (e *entries) encodeEntries(w *codec.Writer, within span, count int, previous entryID) {
	w.Count(count)
	for id, body := range e.ascend(within) {
		if w.Failed() {
			return
		}
		id.encode(w, previous)
		if w.Bytes(body); w.Failed() {
			return // Or an abandoned backup would read every block.
		}
		previous = id
	}
}

func (e *entries) encodeRuns(w *codec.Writer) {
	w.Count(e.runs.Len())
	var previous entryID
	for r := range e.runs.Scan {
		if w.Bool(r.sealed != nil); r.sealed != nil {
			r.sealed.encode(w, previous)
		} else {
			e.encodeEntries(w, span{r.firstID(), r.lastID()}, r.length(), previous)
		}
		previous = r.lastID()
	}
}

func (s *sealed) encode(w *codec.Writer, previous entryID) {
	w.Block(s.Block)
	s.first.encode(w, previous)
	s.last.encode(w, s.first)
	w.Count(s.length)
	w.Int(s.bytes)
	w.Int(s.deletedBytes)
	w.Count(len(s.deleted))
	for _, word := range s.deleted {
		w.Uint(word)
	}
}

func (g *group) encode(w *codec.Writer) {
	w.Text(g.name)
	g.last.encode(w, entryID{})
	w.Int(g.read)
	w.Count(g.consumers.Len())
	for who := range g.eachConsumer {
		w.Text(who.name)
		w.Int(who.seenAt)
		w.Int(who.activeAt)
		w.Count(who.pending.Len())
		var previous entryID
		for p := range g.pendingIn(everything, who) {
			p.id.encode(w, previous)
			w.Int(p.deliveredAt)
			w.Int(p.deliveries)
			previous = p.id
		}
	}
	w.Count(g.returned.Len())
	for id := range g.returned.Scan {
		id.encode(w, entryID{})
	}
}

// decodeStream reads what Encode wrote. Bad input fails the reader and still gives a sound stream.
func decodeStream(r *codec.Reader) keyspace.Value {
	s := newStream()
	s.counters = counters{last: decodeID(r, entryID{}), maxDeleted: decodeID(r, entryID{}), added: r.Int()}
	if r.NamesBlocks() {
		s.decodeRuns(r)
	} else {
		s.decodeEntries(r)
	}
	for range r.Each {
		g := newGroup(r.Text(), cursor{decodeID(r, entryID{}), r.Int()})
		if _, repeated := s.groups.Get(g.name); r.Require(!repeated, "consumer group") {
			s.addGroup(g)
			s.edit(g).decode(r)
		}
	}
	return s
}

func (s *stream) decodeEntries(r *codec.Reader) {
	previous := s.lastID()
	for range r.Each {
		id, stored := decodeID(r, previous), body(r.Bytes())
		if r.Require(previous.before(id) && !s.last.before(id) && len(stored) <= maxEntryBytes && stored.isSound(), "stream entry") {
			copy(s.insert(id, len(stored)), stored)
		}
		if store, blockBytes := r.SealBytes(s.bytes); blockBytes > 0 {
			s.Seal(store, blockBytes)
		}
		previous = id
	}
}

func (s *stream) decodeRuns(r *codec.Reader) {
	for range r.Each {
		if r.Bool() {
			s.decodeSealed(r)
		} else {
			s.decodeEntries(r)
		}
	}
}

func (s *stream) decodeSealed(r *codec.Reader) {
	previous := s.lastID()
	b := &sealed{Block: r.Block(), first: decodeID(r, previous)}
	b.last, b.length, b.bytes, b.deletedBytes = decodeID(r, b.first), r.Below(1+int(b.Bytes)/rowBytes), r.Int(), r.Int()
	for range r.Each {
		b.deleted = append(b.deleted, r.Uint())
	}
	if !r.Require(previous.before(b.first) && !b.last.before(b.first) && !s.last.before(b.last) && b.length > 0 && b.bytes > 0, "stream block") {
		return
	}
	if last, _ := s.runs.Max(); last.chunk != nil {
		s.closeChunk(last)
	}
	s.addRun(b.run())
}

func (e groupEditor) decode(r *codec.Reader) {
	for range r.Each {
		name, times := r.Text(), activity{r.Int(), r.Int()}
		if !r.Require(e.consumerNamed(name) == nil, "consumer") {
			return
		}
		p := pendingEntry{consumer: e.addConsumer(name, times)}
		for range r.Each {
			p.id, p.deliveredAt, p.deliveries = decodeID(r, p.id), r.Int(), r.Int()
			e.setPending(p)
		}
	}
	for range r.Each {
		// A node trusts its own snapshot to have the entry, so that a restart reads no block.
		if id := decodeID(r, entryID{}); r.Require((r.NamesBlocks() || e.stream.has(id)) && !e.last.before(id), "returned entry") {
			e.addReturned(id)
		}
	}
}
