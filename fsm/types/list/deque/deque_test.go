package deque

import (
	"bytes"
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"raftlist/fsm/block/blocktest"
	"raftlist/fsm/codec"
)

// TestMain fixes rapid's seed, which -rapid.seed still overrides.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type element struct {
	value []byte
	tag   uint64
}

// pair is a deque and the slice that it must equal.
type pair struct {
	deque *Deque
	model []element
}

func encode(t rapid.TB, d *Deque) []byte {
	var stored bytes.Buffer
	w := codec.NewWriter(&stored)
	d.Encode(w)
	if _, err := w.Finish(); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

func decode(stored []byte) (*Deque, error) {
	r := codec.NewReader(bytes.NewReader(stored))
	d := Decode(r)
	return d, r.Finish()
}

func (p pair) check(t rapid.TB) {
	size, walked, tagged := int64(0), 0, 0
	for index, walkedValue := range p.deque.Walk(Left, 0, len(p.model)+1) {
		value, tag := p.deque.At(index)
		if want := p.model[walked]; index != walked || !bytes.Equal(value, want.value) || !bytes.Equal(walkedValue, value) || tag != want.tag {
			t.Fatalf("element %d is %.9q tagged %d, want %.9q tagged %d", index, value, tag, want.value, want.tag)
		}
		size, walked, tagged = size+int64(len(value))+ElementCost, walked+1, tagged+tagCount(tag)
	}
	if walked != len(p.model) || p.deque.Len() != walked || p.deque.Bytes() != size || p.deque.Tagged() != tagged {
		t.Fatalf("walked %d, Len %d, Bytes %d; want %d elements of %d bytes", walked, p.deque.Len(), p.deque.Bytes(), len(p.model), size)
	}
}

// trial changes a pair at random. Each method that takes a *rapid.T is an action.
type trial struct {
	pair
	frozen  []pair
	lastTag uint64
	sizes   *rapid.Generator[int]
	store   *blocktest.Store
}

func newTrial(sizes []int) *trial {
	return &trial{deque: &Deque{}, sizes: rapid.SampledFrom(sizes), store: blocktest.Never()}
}

func drawEnd(t *rapid.T) End { return End(rapid.IntRange(0, 1).Draw(t, "end")) }

// drawUpTo spreads evenly, where rapid's own ranges favour small numbers.
func drawUpTo(t *rapid.T, most int) int {
	return int(rapid.Uint32().Draw(t, "place") * 2654435761 % uint32(most+1))
}

func (s *trial) drawValue(t *rapid.T) []byte {
	return bytes.Repeat([]byte{rapid.SampledFrom([]byte{0, 'a', 0xff}).Draw(t, "fill")}, s.sizes.Draw(t, "size"))
}

func (s *trial) drawIndex(t *rapid.T) int {
	if len(s.model) == 0 {
		t.Skip()
	}
	return drawEnd(t).Index(drawUpTo(t, len(s.model)-1), len(s.model))
}

// take removes an element from the model and requires got to equal it.
func (s *trial) take(t *rapid.T, index int, got element) {
	if want := s.model[index]; !bytes.Equal(got.value, want.value) || got.tag != want.tag {
		t.Fatalf("removed %.9q tagged %d, want %.9q tagged %d", got.value, got.tag, want.value, want.tag)
	}
	s.model = slices.Delete(s.model, index, index+1)
}

func (s *trial) add(t *rapid.T, depth int) {
	end, tagEvery := drawEnd(t), rapid.SampledFrom([]int{1, 7, 1000}).Draw(t, "tag every")
	values := [][]byte{s.drawValue(t), s.drawValue(t), s.drawValue(t)}
	for i, budget := 1, drawUpTo(t, 3*chunkBytes); budget >= 0; i++ {
		e := element{value: values[i%3]}
		if i%tagEvery == 0 {
			s.lastTag++
			e.tag = s.lastTag
		}
		s.deque.Insert(end, depth, e.value, e.tag)
		s.model = slices.Insert(s.model, end.Index(depth, len(s.model)+1), e)
		budget -= len(e.value) + 50
	}
}

func (s *trial) Push(t *rapid.T)   { s.add(t, 0) }
func (s *trial) Insert(t *rapid.T) { s.add(t, drawUpTo(t, len(s.model))) }

func (s *trial) Rotate(t *rapid.T) {
	from, to := drawEnd(t), drawEnd(t)
	for range min(len(s.model), drawUpTo(t, 200)) {
		value, tag := s.deque.Pop(from)
		e := element{Keep(value), tag}
		s.take(t, from.Index(0, len(s.model)), e)
		s.deque.Push(to, e.value, e.tag)
		s.model = slices.Insert(s.model, to.Index(0, len(s.model)+1), e)
	}
}

func (s *trial) Set(t *rapid.T) {
	first, value := s.drawIndex(t), s.drawValue(t)
	for index := first; index < min(len(s.model), first+10); index++ {
		if tag := s.deque.Set(index, value); tag != s.model[index].tag {
			t.Fatalf("Set gave tag %d, want %d", tag, s.model[index].tag)
		}
		s.model[index] = element{value: value}
	}
}

func (s *trial) Remove(t *rapid.T) {
	index := s.drawIndex(t)
	if tag := s.model[index].tag; tag != 0 {
		if got, found := s.deque.FindTag(tag); !found || got != index {
			t.Fatalf("FindTag gave %d, %t; want %d", got, found, index)
		}
	}
	value, tag := s.deque.Remove(index)
	s.take(t, index, element{value, tag})
	if _, found := s.deque.FindTag(tag); found {
		t.Fatalf("tag %d outlived its element", tag)
	}
}

// removeMany requires a removal to report the tags of the first limit matching elements from an end.
func (s *trial) removeMany(t *rapid.T, from End, limit int, matches func([]byte) bool, removal func(untag func(uint64))) (removed int) {
	var got, want []uint64
	removal(func(tag uint64) { got = append(got, tag) })
	var kept []element
	for depth := range s.model {
		if e := s.model[from.Index(depth, len(s.model))]; removed == limit || !matches(e.value) {
			kept = append(kept, e)
		} else if removed++; e.tag != 0 {
			want = append(want, e.tag)
		}
	}
	if s.model = kept; from == Right {
		slices.Reverse(kept)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Fatalf("reported tags %v, want %v", got, want)
	}
	return removed
}

func (s *trial) Trim(t *rapid.T) {
	end, count := drawEnd(t), len(s.model)-drawUpTo(t, len(s.model))
	s.removeMany(t, end, count, func([]byte) bool { return true }, func(untag func(uint64)) { s.deque.Trim(end, count, untag) })
}

func (s *trial) RemoveEqual(t *rapid.T) {
	from, value, limit := drawEnd(t), s.model[s.drawIndex(t)].value, rapid.SampledFrom([]int{1, 2, 50, 1 << 30}).Draw(t, "limit")
	var got int
	want := s.removeMany(t, from, limit, func(v []byte) bool { return bytes.Equal(v, value) }, func(untag func(uint64)) {
		index, _ := s.deque.Find(from, &Sought{Value: value})
		got = s.deque.RemoveEqual(from, index, &Sought{Value: value}, limit, untag)
	})
	if got != want {
		t.Fatalf("removed %d, want %d", got, want)
	}
}

func (s *trial) Clone(*rapid.T) {
	s.frozen = append(s.frozen, s.pair)
	s.pair = pair{s.deque.Clone(), slices.Clone(s.model)}
}

// Seal also checks how much stays in memory.
func (s *trial) Seal(t *rapid.T) {
	blockBytes := 1 << rapid.IntRange(0, 15).Draw(t, "block size")
	s.deque.Seal(s.store, blockBytes)
	var resident int64
	for i := range s.deque.chunks.len() {
		resident += s.deque.chunk(i).bytes() - s.deque.chunk(i).sealedBytes()
	}
	if resident > residentBlocks*int64(blockBytes) || resident != s.deque.Bytes()-s.deque.sealedBytes {
		t.Fatalf("%d bytes stay in memory beside blocks of %d; %d of %d count as sealed", resident, blockBytes, s.deque.sealedBytes, s.deque.Bytes())
	}
}

func (s *trial) Measure(t *rapid.T) {
	first := s.drawIndex(t)
	var want int64
	span := s.model[first:][:drawUpTo(t, len(s.model)-first)]
	for _, e := range span {
		want += int64(len(e.value))
	}
	if got := s.deque.ValueBytes(first, len(span)); got != want {
		t.Fatalf("measured %d bytes, want %d", got, want)
	}
}

func (s *trial) Check(t *rapid.T) { s.check(t) }

func TestBehavesLikeASlice(t *testing.T) {
	mixes := [][]int{{0, 1, 2}, {20, 100, 127, 128}, {3, 100, 900, 3000}, {0, 60, 200, largeBytes - 1, largeBytes, chunkBytes - 2, 70_000}}
	rapid.Check(t, func(t *rapid.T) {
		s := newTrial(rapid.SampledFrom(mixes).Draw(t, "sizes"))
		t.Repeat(rapid.StateMachineActions(s))
		for _, p := range append(s.frozen, s.pair) {
			p.check(t)
		}
		rebuilt := &Deque{}
		for _, e := range slices.Backward(s.model) {
			rebuilt.Push(Left, e.value, e.tag)
		}
		stored := encode(t, s.deque)
		if !bytes.Equal(stored, encode(t, rebuilt)) {
			t.Fatal("the encoding depends on the layout")
		}
		decoded, err := decode(stored)
		if err != nil {
			t.Fatal(err)
		}
		pair{decoded, s.model}.check(t)
		pair{codec.Copy(0, s.deque.Encode, Decode), s.model}.check(t)
	})
}

func FuzzDecode(f *testing.F) {
	d := &Deque{}
	d.Push(Right, []byte("plain"), 0)
	d.Push(Right, []byte("tagged"), 7)
	stored := encode(f, d)
	for cut := range len(stored) + 1 {
		f.Add(stored[:cut])
	}
	f.Add(bytes.Repeat([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\x7f"), 3))
	f.Add([]byte("\x00\xff\xff\xff\xff\xff\xff\xff\xff\x7f\xff\xff\xff\xff\x7f"))
	f.Fuzz(func(t *testing.T, stored []byte) {
		d, _ := decode(stored)
		if again, err := decode(encode(t, d)); err != nil || again.Len() != d.Len() || again.Bytes() != d.Bytes() {
			t.Fatalf("what was decoded is not a sound deque: %v", err)
		}
	})
}

func TestDecodeRefusesMisplacedTags(t *testing.T) {
	for name, tags := range map[string]string{
		"zero": "\x01\x00\x00", "past the end": "\x01\x02\x07", "repeated": "\x02\x00\x07\x00\x08", "out of order": "\x02\x01\x07\x00\x08",
	} {
		r := codec.NewReader(bytes.NewReader([]byte(tags + "\x02\x01a\x01b")))
		if Decode(r); r.Err() == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
