// Package hashtable is the hash table behind databases, hashes, sets and sorted sets. Unlike Go's map it
// can be cloned in constant time, lists its items alike on every node, and has cursors that survive changes.
package hashtable

import "math"

// Map gives each item a value. It is not safe for concurrent use, except as Clone says.
type Map[V any] struct{ root node[V] }

// New returns an empty map.
func New[V any]() *Map[V] { return &Map[V]{} }

// Len is the number of items.
func (m *Map[V]) Len() int { return m.root.count }

// Get returns an item's value. It does not keep name.
func (m *Map[V]) Get(name string) (value V, found bool) { return m.root.get(keyOf(name)) }

// Set adds or replaces an item. Either way it keeps name.
func (m *Map[V]) Set(name string, value V) (old V, replaced bool) {
	return m.root.set(keyOf(name), value)
}

// Delete removes an item. It does not keep name.
func (m *Map[V]) Delete(name string) (old V, found bool) {
	_, old, found = m.Take(name)
	return old, found
}

// Take is Delete, but also returns the map's own copy of the name.
func (m *Map[V]) Take(name string) (stored string, old V, found bool) {
	s, found := m.root.delete(keyOf(name))
	return s.name, s.value, found
}

// At returns the item at an index below Len, in logarithmic time.
func (m *Map[V]) At(index int) (name string, value V) {
	s := m.root.at(index)
	return s.name, s.value
}

// Clone returns, in constant time, a copy to change while another goroutine reads the original.
func (m *Map[V]) Clone() *Map[V] {
	m.root.shared = true
	return &Map[V]{m.root}
}

// All yields every item, by hash and then by name. The map must not change meanwhile.
func (m *Map[V]) All(yield func(name string, value V) bool) {
	m.root.ascend(0, func(s slot[V]) bool { return yield(s.name, s.value) })
}

// Scan visits about count items from cursor on, and returns the cursor to go on from, or 0 at the end.
func (m *Map[V]) Scan(cursor uint64, count int, visit func(name string, value V)) (next uint64) {
	return m.ScanUntil(cursor, 0, count, visit)
}

// ScanUntil is Scan, but stops before the cursor until, unless that is 0. A cursor means the same in every map.
func (m *Map[V]) ScanUntil(cursor, until uint64, count int, visit func(name string, value V)) (next uint64) {
	next = until
	if cursor > math.MaxUint64>>unusedBits {
		return 0
	}
	var previous uint64
	m.root.ascend(cursor<<unusedBits, func(s slot[V]) bool {
		if until != 0 && s.hash>>unusedBits >= until {
			return false
		}
		if count <= 0 && s.hash != previous {
			next = s.hash >> unusedBits
			return false
		}
		visit(s.name, s.value)
		count, previous = count-1, s.hash
		return true
	})
	return next
}
