package fsm

import (
	"unsafe"

	"raftlist/fsm/codec"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/undo"
)

const (
	// memberMapCost is charged for each set or hash, and setMemberCost for each member beside its bytes.
	memberMapCost = 160
	setMemberCost = 56
	// memberSteps is the work of finding or removing one member.
	memberSteps = 16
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

func (s *setValue) Kind() keyspace.Kind { return keyspace.Set }
func (s *setValue) Bytes() int64        { return memberMapCost + int64(s.Len())*setMemberCost + s.textBytes }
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

func inSet(item *keyspace.Item, member []byte) (found bool) {
	if item != nil {
		_, found = setOf(item).Get(borrowText(member))
	}
	return found
}

// borrowText is a string conversion without the copy, for lookups.
func borrowText(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// fitsMembers is fits for a command that adds to item the members named by every stride-th argument after the key.
func (c *call) fitsMembers(item *keyspace.Item, stride int, costEach int64, has func(*keyspace.Item, []byte) bool) bool {
	given := c.args[2:]
	overhead := int64(len(given)/stride) * costEach
	// Dispatch may be wrong by the cost of a key, so a small command never fails halfway through a transaction.
	if overhead <= keyspace.ItemCost || c.machine.hasRoom(argumentBytes(given)+overhead) {
		return true
	}
	var growth int64
	for ; len(given) > 0; given = given[stride:] {
		if !has(item, given[0]) {
			growth += argumentBytes(given[:stride]) + costEach
		}
	}
	return growth <= keyspace.ItemCost || c.fits(growth)
}
