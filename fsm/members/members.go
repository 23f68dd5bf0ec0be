// Package members is the map behind hashes, sets and sorted sets. Its order, by a hash of the
// name, is the same on every node, and a position in it survives changes, so it can be a cursor.
package members

import (
	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/btree"
)

// cursorShift keeps cursors exact in clients that hold them in a float64.
const cursorShift = 16

// slot has its value first, where an empty one takes no room.
type slot[V any] struct {
	value V
	hash  uint64
	name  string
}

func slotOf[V any](name string, value V) slot[V] {
	return slot[V]{value, xxhash.Sum64String(name) >> cursorShift, name}
}

func slotLess[V any](a, b slot[V]) bool {
	return a.hash < b.hash || a.hash == b.hash && a.name < b.name
}

// Map gives each member a value. It is not safe for concurrent use, except as Clone says.
type Map[V any] struct{ slots *btree.BTreeG[slot[V]] }

// New returns an empty map.
func New[V any]() *Map[V] {
	return &Map[V]{btree.NewBTreeGOptions(slotLess[V], btree.Options{NoLocks: true})}
}

// Len is the number of members.
func (m *Map[V]) Len() int { return m.slots.Len() }

// Get returns a member's value. It does not keep name.
func (m *Map[V]) Get(name string) (value V, found bool) {
	s, found := m.slots.Get(slotOf(name, value))
	return s.value, found
}

// Set adds or replaces a member. Either way it keeps name.
func (m *Map[V]) Set(name string, value V) (old V, replaced bool) {
	s, replaced := m.slots.Set(slotOf(name, value))
	return s.value, replaced
}

// Delete removes a member. It does not keep name.
func (m *Map[V]) Delete(name string) (old V, found bool) {
	s, found := m.slots.Delete(slotOf(name, old))
	return s.value, found
}

// At returns the member at an index below Len, in logarithmic time.
func (m *Map[V]) At(index int) (name string, value V) {
	s, _ := m.slots.GetAt(index)
	return s.name, s.value
}

// Clone returns, in constant time, a copy to change while another goroutine reads the original.
func (m *Map[V]) Clone() *Map[V] { return &Map[V]{m.slots.Copy()} }

// All yields every member. The map must not change meanwhile.
func (m *Map[V]) All(yield func(name string, value V) bool) {
	m.slots.Scan(func(s slot[V]) bool { return yield(s.name, s.value) })
}

// Scan visits about count members from cursor on, and returns the cursor to go on from, or 0 at the end.
func (m *Map[V]) Scan(cursor uint64, count int, visit func(name string, value V)) (next uint64) {
	var previous uint64
	m.slots.Ascend(slot[V]{hash: cursor}, func(s slot[V]) bool {
		if count <= 0 && s.hash != previous {
			next = s.hash
			return false
		}
		visit(s.name, s.value)
		count, previous = count-1, s.hash
		return true
	})
	return next
}
