// Package zset is the sorted set type: members in the order of their scores.
package zset

import (
	"iter"
	"math"

	"github.com/tidwall/btree"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/undo"
)

const (
	// memberCost is charged for each member, beside its name: a place in a table and one in a tree, both partly filled.
	memberCost = 96
	setCost    = 320
	// treeDegree is a little quicker in large sets than the library's 32.
	treeDegree = 64
)

// scored is a member and its score, which is never NaN.
type scored struct {
	Score  float64
	Member string
}

func (a scored) before(b scored) bool {
	return a.Score < b.Score || a.Score == b.Score && a.Member < b.Member
}

// sortedSet is a sorted set. Rank 0 has the lowest score, and members of equal score are in byte order.
type sortedSet struct {
	scores    *hashtable.Map[float64]
	order     *btree.BTreeG[scored]
	nameBytes int64
	// peak is the most members that the tree has had.
	peak int
	log  *undo.Log
}

// newSortedSet returns an empty set.
func newSortedSet() *sortedSet {
	return &sortedSet{scores: hashtable.New[float64](), order: newOrder()}
}

func newOrder() *btree.BTreeG[scored] {
	return btree.NewBTreeGOptions(scored.before, btree.Options{NoLocks: true, Degree: treeDegree})
}

// Tighten implements keyspace.Loose. A tree's nodes never shrink, which matters once it has only one.
func (s *sortedSet) Tighten(bool) {
	if s.Len() >= 2*treeDegree || s.peak <= 2*s.Len()+4 {
		return
	}
	order := newOrder()
	s.order.Scan(func(e scored) bool {
		order.Load(e)
		return true
	})
	s.order, s.peak = order, order.Len()
}

// Clone returns, in constant time, a copy to change while another goroutine reads the original.
func (s *sortedSet) Clone() keyspace.Value {
	return &sortedSet{scores: s.scores.Clone(), order: s.order.Copy(), nameBytes: s.nameBytes, peak: s.peak}
}

// Len is the number of members.
func (s *sortedSet) Len() int { return s.order.Len() }

// Bytes is the memory that the set is charged for.
func (s *sortedSet) Bytes() int64 { return setCost + s.nameBytes + int64(s.Len())*memberCost }

// Scores returns the members by name, for reading only.
func (s *sortedSet) Scores() *hashtable.Map[float64] { return s.scores }

// Score returns a member's score.
func (s *sortedSet) Score(member []byte) (score float64, found bool) {
	return s.scores.Get(command.BorrowText(member))
}

// Put adds a copy of a member or changes its score, which must not be NaN.
func (s *sortedSet) Put(member []byte, score float64) {
	s.put(scored{storedScore(score), string(member)})
}

// storedScore takes the sign from minus zero, as Redis's small sets do.
func storedScore(score float64) float64 {
	if score == 0 {
		return 0
	}
	return score
}

// Append adds a new member that goes after all others, to a set that is not recording.
func (s *sortedSet) Append(e scored) {
	e.Score = storedScore(e.Score)
	s.scores.Set(e.Member, e.Score)
	s.order.Load(e)
	s.peak = max(s.peak, s.Len())
	s.nameBytes += int64(len(e.Member))
}

func (s *sortedSet) put(e scored) {
	if old, replaced := s.scores.Set(e.Member, e.Score); replaced {
		s.order.Delete(scored{old, e.Member})
		s.noteScore(scored{old, e.Member})
	} else {
		s.nameBytes += int64(len(e.Member))
		s.noteAddition(e.Member)
	}
	s.order.Set(e)
	s.peak = max(s.peak, s.Len())
}

// Remove removes a member, if the set has it.
func (s *sortedSet) Remove(member []byte) {
	if name, score, found := s.scores.Take(command.BorrowText(member)); found {
		s.order.Delete(scored{score, name})
		s.nameBytes -= int64(len(name))
		s.noteScore(scored{score, name})
	}
}

// RemoveRanks removes count members from rank first up. They must exist.
func (s *sortedSet) RemoveRanks(first, count int) {
	if count == s.Len() {
		s.empty()
		return
	}
	top := first+count == s.Len()
	for range count {
		var e scored
		if top { // The tree finds a high rank only by counting its way there.
			e, _ = s.order.PopMax()
		} else {
			e, _ = s.order.DeleteAt(first)
		}
		s.scores.Delete(e.Member)
		s.nameBytes -= int64(len(e.Member))
		s.noteScore(e)
	}
}

func (s *sortedSet) at(rank int) scored {
	e, _ := s.order.GetAt(rank)
	return e
}

// Walk yields the count members from rank first up, highest first if reverse is set. They must exist.
func (s *sortedSet) Walk(first, count int, reverse bool) iter.Seq[scored] {
	return func(yield func(scored) bool) {
		left := count
		visit := func(e scored) bool {
			left--
			return left >= 0 && yield(e)
		}
		switch {
		case !reverse:
			s.order.Ascend(s.at(first), visit)
		case first+count == s.Len():
			s.order.Reverse(visit)
		default:
			s.order.Descend(s.at(first+count-1), visit)
		}
	}
}

// Encode writes the members in order.
func (s *sortedSet) Encode(w *codec.Writer) {
	w.Count(s.Len())
	s.order.Scan(func(e scored) bool {
		w.Uint(math.Float64bits(e.Score))
		w.Text(e.Member)
		return true
	})
}

// decodeSet reads what Encode wrote. Bad input fails the reader and still gives a sound set.
func decodeSet(r *codec.Reader) keyspace.Value {
	s := newSortedSet()
	for range r.Each {
		score, member, before := math.Float64frombits(r.Uint()), r.Bytes(), s.Len()
		if r.Require(!math.IsNaN(score), "score") {
			s.Put(member, score)
			r.Require(s.Len() > before, "repeated member")
		}
	}
	return s
}
