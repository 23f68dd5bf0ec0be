package set

import (
	"iter"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/collection"
	"raftlist/fsm/undo"
)

// Kind is the number by which snapshots know a set.
const Kind keyspace.Kind = 5

const (
	// memberCost is charged for each member, beside its bytes.
	memberCost = 56
	// memberSteps is the work of finding or removing one member.
	memberSteps = 16
	// memberScore is the score of every member, where a set stands in for a sorted one.
	memberScore = 1
)

// setValue is a set.
type setValue struct {
	*hashtable.Map[struct{}]
	textBytes int64
	log       *undo.Log
}

func newSet() *setValue { return &setValue{Map: hashtable.New[struct{}]()} }

func decodeSet(r *codec.Reader) keyspace.Value {
	set := newSet()
	for range r.Each {
		r.Require(set.add(r.Text()), "set member")
	}
	r.Require(set.Len() > 0, "set")
	return set
}

func (s *setValue) Kind() keyspace.Kind { return Kind }

func (s *setValue) TypeName() string { return "set" }
func (s *setValue) Bytes() int64 {
	return collection.TableCost + int64(s.Len())*memberCost + s.textBytes
}

func (s *setValue) Clone() keyspace.Value {
	return &setValue{Map: s.Map.Clone(), textBytes: s.textBytes}
}

func (s *setValue) Record(log *undo.Log) { s.log = log }

func (s *setValue) Encode(w *codec.Writer) {
	w.Count(s.Len())
	for member := range s.All {
		w.Text(member)
	}
}

// ScoreOf implements collection.Source.
func (s *setValue) ScoreOf(member string) (score float64, found bool) {
	_, found = s.Get(member)
	return memberScore, found
}

// AllScored implements collection.Source.
func (s *setValue) AllScored(yield func(collection.Scored) bool) {
	s.All(func(member string, _ struct{}) bool {
		return yield(collection.Scored{Score: memberScore, Member: member})
	})
}

// Members yields count members from an index on, in the table's order. A set has no order to reverse.
func (s *setValue) Members(first, count int, _ bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		passed := 0
		s.All(func(member string, _ struct{}) bool {
			passed++
			return passed <= first || passed <= first+count && yield(member)
		})
	}
}

func (s *setValue) add(member string) (added bool) {
	_, replaced := s.Set(member, struct{}{})
	if !replaced {
		if s.textBytes += int64(len(member)); s.log != nil {
			s.log.Add(undo.Change{Target: s, Name: member}, 0)
		}
	}
	return !replaced
}

func (s *setValue) remove(member string) {
	if member, _, found := s.Take(member); found {
		if s.textBytes -= int64(len(member)); s.log != nil {
			s.log.Add(undo.Change{Target: s, Name: member, Index: 1}, len(member))
		}
	}
}

func (s *setValue) Revert(change *undo.Change) {
	if existed := change.Index != 0; existed {
		s.add(change.Name)
	} else {
		s.remove(change.Name)
	}
}

// setOf returns an item's set. Change it only after Edit.
func setOf(item *keyspace.Item) *setValue { return item.Value.(*setValue) }

func membersOf(item *keyspace.Item) *hashtable.Map[struct{}] { return setOf(item).Map }

// editSet returns an item's set, ready to change. For a nil item it makes an empty one at a key.
func editSet(c *command.Call, name []byte, item *keyspace.Item) *setValue {
	if item == nil {
		return setOf(c.Put(c.Key(name), newSet()))
	}
	return setOf(c.Keys.Edit(item))
}

func inSet(item *keyspace.Item, member []byte) (found bool) {
	if item != nil {
		_, found = setOf(item).Get(command.BorrowText(member))
	}
	return found
}
