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

// Encode writes the stream without a trace of its chunks.
func (s *stream) Encode(w *codec.Writer) {
	s.last.encode(w, entryID{})
	s.maxDeleted.encode(w, entryID{})
	w.Int(s.added)
	w.Count(s.length)
	var previous entryID
	for id, body := range s.ascend(everything) {
		id.encode(w, previous)
		w.Bytes(body)
		previous = id
	}
	w.Count(s.groups.Len())
	for _, g := range s.groups.Scan {
		g.encode(w)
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
	var previous entryID
	for range r.Each {
		id, stored := decodeID(r, previous), body(r.Bytes())
		if r.Require(previous.before(id) && !s.last.before(id) && len(stored) <= maxBodyBytes && stored.isSound(), "stream entry") {
			copy(s.insert(id, len(stored)), stored)
		}
		previous = id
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
		if id := decodeID(r, entryID{}); r.Require(e.stream.get(id) != nil && !e.last.before(id), "returned entry") {
			e.addReturned(id)
		}
	}
}
