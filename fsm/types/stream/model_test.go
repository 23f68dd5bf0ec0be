package stream

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"raftlist/fsm/block"
	"raftlist/fsm/block/blocktest"
	"raftlist/fsm/codec"
	"raftlist/fsm/undo"
)

type modelEntry struct {
	id    entryID
	value string
}

// model is a stream with one group, in plain slices and maps.
type model struct {
	entries []modelEntry
	last    entryID
	// pending has the consumer of each pending entry.
	pending   map[entryID]string
	consumers map[string]bool
}

func (m model) clone() model {
	return model{slices.Clone(m.entries), m.last, maps.Clone(m.pending), maps.Clone(m.consumers)}
}

// pair is a stream and the model that it must equal.
type pair struct {
	*rand.Rand
	t      *testing.T
	stream *stream
	model  model
	store  *blocktest.Store
}

func (p *pair) someID() entryID {
	if entries := p.model.entries; len(entries) > 0 && p.IntN(4) > 0 {
		return entries[p.IntN(len(entries))].id
	}
	return entryID{p.Uint64N(p.model.last.ms + 2), p.Uint64N(3)}
}

func (p *pair) editor() groupEditor {
	g, _ := p.stream.groups.Get("g")
	return p.stream.edit(g)
}

func (p *pair) add() {
	id := p.model.last.next()
	if p.IntN(3) == 0 {
		id = entryID{ms: id.ms + 1 + p.Uint64N(3)}
	}
	size := p.IntN(20)
	if p.IntN(30) == 0 {
		size = p.IntN(2 * chunkBytes)
	}
	value := bytes.Repeat([]byte{byte(p.Uint32())}, size)
	p.stream.add(id, [][]byte{[]byte("f"), value})
	p.model.entries, p.model.last = append(p.model.entries, modelEntry{id, string(value)}), id
}

func (p *pair) remove() {
	id, before := p.someID(), len(p.model.entries)
	p.model.entries = slices.DeleteFunc(p.model.entries, func(e modelEntry) bool { return e.id == id })
	if got := p.stream.remove(id); got != (len(p.model.entries) < before) {
		p.t.Fatalf("removing %v gave %v", id, got)
	}
}

func (p *pair) trim() {
	most, upTo, want := p.IntN(1+p.IntN(300)), p.someID(), 0
	for want < min(most, len(p.model.entries)) && !upTo.before(p.model.entries[want].id) {
		want++
	}
	if got := p.stream.trim(most, upTo); got != want {
		p.t.Fatalf("trimmed %d, want %d", got, want)
	}
	p.model.entries = p.model.entries[want:]
}

func (p *pair) changeGroup() {
	e, id, name := p.editor(), p.someID(), fmt.Sprint("c", p.IntN(3))
	switch who, roll := e.consumerNamed(name), p.IntN(100); {
	case who == nil:
		e.addConsumer(name, activity{p.Int64(), never})
		p.model.consumers[name] = true
	case roll < 60:
		e.setPending(pendingEntry{id, who.serial, p.Int64(), 1})
		p.model.pending[id] = name
	case roll < 85:
		e.removePending(id)
		delete(p.model.pending, id)
	case roll < 97:
		e.setActivity(who.serial, activity{p.Int64(), p.Int64()})
		e.setCursor(cursor{id, p.Int64()})
	case roll < 99:
		e.removeConsumer(who.serial)
		delete(p.model.consumers, name)
		maps.DeleteFunc(p.model.pending, func(_ entryID, owner string) bool { return owner == name })
	default:
		p.stream.removeGroup("g")
		p.stream.addGroup(newGroup("g", cursor{}))
		clear(p.model.pending)
		clear(p.model.consumers)
	}
}

func (p *pair) change() {
	action := []func(){p.add, p.add, p.remove, p.changeGroup, p.changeGroup}[p.IntN(5)]
	if p.IntN(6) == 0 {
		p.trim()
	}
	for range 1 + p.IntN(80) {
		if action(); p.IntN(4) == 0 {
			settle(p.t, p.stream, p.store)
		}
	}
}

func (p *pair) checkMeasures(s span, want []modelEntry) {
	most := 1 + p.IntN(300)
	if got := p.stream.countIn(s, most); got != min(len(want), most) {
		p.t.Fatalf("counted %d up to %d in %v, which has %d", got, most, s, len(want))
	}
	var charged int64
	for _, e := range want[:min(len(want), most)] {
		charged += int64(entryCost + bodyBytes([][]byte{[]byte("f"), []byte(e.value)}))
	}
	if p.stream.exceeds(s, upwards, most, charged) || !p.stream.exceeds(s, upwards, most, charged-1) {
		p.t.Fatalf("the first %d of %v do not come to %d bytes", most, s, charged)
	}
	id := p.someID()
	has := slices.ContainsFunc(p.model.entries, func(e modelEntry) bool { return e.id == id })
	if p.stream.has(id) != has || (p.stream.get(id) != nil) != has {
		p.t.Fatalf("finding %v did not give %v", id, has)
	}
}

func (p *pair) check() {
	checkIndex(p.t, p.stream)
	within := span{p.someID(), p.someID()}
	for _, s := range []span{everything, within, {within.last, within.first}} {
		var up, down []modelEntry
		for id, b := range p.stream.ascend(s) {
			up = append(up, modelEntry{id, string(slices.Collect(b.texts)[1])})
		}
		p.stream.scan(s, downwards, func(id entryID, b body) bool {
			down = append(down, modelEntry{id, string(slices.Collect(b.texts)[1])})
			return true
		})
		slices.Reverse(down)
		want := slices.DeleteFunc(slices.Clone(p.model.entries), func(e modelEntry) bool { return e.id.before(s.first) || s.last.before(e.id) })
		p.checkMeasures(s, want)
		if !slices.Equal(up, want) || !slices.Equal(down, want) {
			p.t.Fatalf("%v has %d entries going up and %d going down, which differ from the model's %d", s, len(up), len(down), len(want))
		}
	}
	g, _ := p.stream.groups.Get("g")
	pending, consumers := map[entryID]string{}, map[string]bool{}
	for who := range g.eachConsumer {
		consumers[who.name] = true
		for each := range g.pendingIn(everything, who) {
			pending[each.id] = g.consumer(each.consumer).name
		}
	}
	if !reflect.DeepEqual(pending, p.model.pending) || g.pending.Len() != len(pending) || !reflect.DeepEqual(consumers, p.model.consumers) {
		p.t.Fatalf("the group has %v and %v, want %v and %v", consumers, pending, p.model.consumers, p.model.pending)
	}
	if p.stream.Len() != len(p.model.entries) || p.stream.last != p.model.last {
		p.t.Fatalf("%d entries up to %v, want %d up to %v", p.stream.Len(), p.stream.last, len(p.model.entries), p.model.last)
	}
}

func encoded(t *testing.T, s *stream) []byte {
	var out bytes.Buffer
	w := codec.NewWriter(&out)
	s.Encode(w)
	if _, err := w.Finish(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// restored seals into the store as it decodes.
func restored(t *testing.T, s *stream, store block.Store) *stream {
	r := codec.NewReader(bytes.NewReader(encoded(t, s)))
	r.SealInto(store)
	decoded := decodeStream(r).(*stream)
	if err := r.Finish(); err != nil || decoded.Bytes() != s.Bytes() {
		t.Fatalf("a stream of %d bytes came back with %d: %v", s.Bytes(), decoded.Bytes(), err)
	}
	return decoded
}

// undoSome makes some changes and reverts them. It returns what the log was charged.
func (p *pair) undoSome(seed uint64) [2]int64 {
	var log undo.Log
	trial := pair{rand.New(rand.NewPCG(seed, 0)), p.t, p.stream, p.model.clone(), p.store}
	before, size := encoded(p.t, p.stream), p.stream.Bytes()
	p.stream.Record(&log)
	for range 6 {
		if trial.change(); trial.IntN(10) == 0 {
			p.stream.Clone()
		}
	}
	trial.check()
	charged := [2]int64{log.Bytes, int64(log.Steps)}
	p.stream.Record(nil)
	if log.Revert(); !bytes.Equal(encoded(p.t, p.stream), before) || p.stream.Bytes() != size {
		p.t.Fatal("undoing left a trace")
	}
	return charged
}

func TestAStreamFollowsItsModel(t *testing.T) {
	for seed, store := range []*blocktest.Store{blocktest.Never(), blocktest.Always(), blocktest.AtRandom(1), blocktest.AtRandom(2), blocktest.Sized(2 << 10), blocktest.Sized(16 << 10)} {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			p := &pair{rand.New(rand.NewPCG(uint64(seed), 1)), t, newStream(), model{pending: map[entryID]string{}, consumers: map[string]bool{}}, store}
			p.stream.addGroup(newGroup("g", cursor{}))
			var held *stream
			var heldBytes []byte
			for range 80 {
				switch p.change(); p.IntN(8) {
				case 0:
					// Either side of a clone may be the one that goes on.
					if held = p.stream.Clone().(*stream); p.IntN(2) == 0 {
						held, p.stream = p.stream, held
					}
					heldBytes = encoded(t, held)
				case 1, 2:
					twin, changes := pair{p.Rand, t, restored(t, p.stream, blocktest.Never()), p.model, blocktest.Never()}, p.Uint64()
					if a, b := p.undoSome(changes), twin.undoSome(changes); a != b {
						t.Fatalf("the undo log was charged %v, but %v after a restore", a, b)
					}
				case 3:
					p.stream = restoredLocally(t, p.stream, store)
				case 4:
					if p.IntN(4) == 0 {
						p.stream = restored(t, p.stream, store)
					}
				}
				if p.check(); held != nil && p.IntN(4) == 0 && !bytes.Equal(encoded(t, held), heldBytes) {
					t.Fatal("a change showed in a clone")
				}
			}
		})
	}
}

func TestDeletingMostEntriesFreesTheirMemory(t *testing.T) {
	s := newStream()
	for n := range uint64(10_000) {
		s.add(entryID{ms: n + 1}, [][]byte{[]byte("f"), make([]byte, 50)})
	}
	for n := range uint64(10_000) {
		if n%20 != 0 {
			s.remove(entryID{ms: n + 1})
		}
	}
	held := 0
	for r := range s.runs.Scan {
		held += cap(r.chunk.data) + cap(r.chunk.slots)*slotBytes
	}
	if int64(held) > 3*s.Bytes() {
		t.Fatalf("the chunks hold %d bytes for a stream that is charged %d", held, s.Bytes())
	}
}
