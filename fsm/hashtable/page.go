package hashtable

import (
	"math/bits"
	"slices"
	"sort"
)

// nearSlots is how far from its home nearly every item lies.
const nearSlots = 8

// page is a hash table with linear probing. A higher hash has a later home, and items that
// compete for a slot are kept by key, so their sequence does not depend on the table's size or past.
type page[V any] struct {
	// slots may go on past the last home, since probing does not wrap around.
	slots []slot[V]
	homes uint32
	// prefixBits of the hash are the same for all items.
	prefixBits uint8
}

// newPage takes items in order.
func newPage[V any](items []slot[V], prefixBits uint8) page[V] {
	p := page[V]{homes: uint32(len(items) * 5 / 3), prefixBits: prefixBits}
	p.lengthen(int(p.homes))
	next := 0
	for _, s := range items {
		if next = max(next, p.home(s.hash)); next == len(p.slots) {
			p.lengthen(next + 1)
		}
		p.slots[next] = s
		next++
	}
	return p
}

// lengthen uses all that the allocator rounds up to, but does not double as append would.
func (p *page[V]) lengthen(length int) {
	slots := append(slices.Grow([]slot[V](nil), length), p.slots...)
	p.slots = slots[:cap(slots)]
}

// suits reports whether count items are neither too tight to find nor too sparse for their memory charge.
func (p *page[V]) suits(count int) bool {
	homes := int(p.homes)
	return (homes-nearSlots)*4/9 <= count && count <= homes-homes/6
}

func (p *page[V]) home(hash uint64) int {
	home, _ := bits.Mul64(hash<<p.prefixBits, uint64(p.homes))
	return int(home)
}

// near passes the lower hashes in the slots next to a home.
func (p *page[V]) near(hash uint64) int {
	i := p.home(hash)
	for end := min(i+nearSlots, len(p.slots)); i < end && !p.slots[i].free() && p.slots[i].hash < hash; {
		i++
	}
	return i
}

// find returns where a key is or belongs, which may be just past the last slot.
func (p *page[V]) find(k key) (index int, found bool) {
	index = p.near(k.hash)
	switch {
	case index == len(p.slots) || p.slots[index].free() || p.slots[index].hash > k.hash:
		return index, false
	case p.slots[index].key == k:
		return index, true
	}
	// Chosen names, or a restore's rising hashes, make long runs. All items past a free slot are higher.
	rest := p.slots[index:]
	index += sort.Search(len(rest), func(i int) bool { return rest[i].free() || !rest[i].before(k) })
	return index, index < len(p.slots) && p.slots[index].key == k
}

func (p *page[V]) get(k key) (s slot[V], found bool) {
	if index, found := p.find(k); found {
		return p.slots[index], true
	}
	return s, false
}

func (p *page[V]) set(s slot[V]) (old slot[V], replaced bool) {
	index, found := p.find(s.key)
	if found {
		old, p.slots[index] = p.slots[index], s
		return old, true
	}
	free := index
	for free < len(p.slots) && !p.slots[free].free() {
		free++
	}
	if free == len(p.slots) {
		p.lengthen(free + 1)
	}
	copy(p.slots[index+1:], p.slots[index:free])
	p.slots[index] = s
	return old, false
}

func (p *page[V]) delete(k key) (old slot[V], found bool) {
	index, found := p.find(k)
	if !found {
		return old, false
	}
	old = p.slots[index]
	end := index + 1
	for end < len(p.slots) && !p.slots[end].free() && p.home(p.slots[end].hash) < end {
		end++
	}
	copy(p.slots[index:], p.slots[index+1:end])
	p.slots[end-1] = slot[V]{}
	return old, true
}

// at counts from the nearer end of a page of count items.
func (p *page[V]) at(index, count int) slot[V] {
	i, step := -1, 1
	if index > count/2 {
		i, step, index = len(p.slots), -1, count-1-index
	}
	for index >= 0 {
		i += step
		index -= int(p.slots[i].hash & 1) // Counts a used slot without a branch to mispredict.
	}
	return p.slots[i]
}

func (p *page[V]) ascend(from uint64, yield func(slot[V]) bool) (more bool) {
	first := 0
	if from != 0 {
		first, _ = p.find(key{hash: from})
	}
	for _, s := range p.slots[first:] {
		if !s.free() && !yield(s) {
			return false
		}
	}
	return true
}
