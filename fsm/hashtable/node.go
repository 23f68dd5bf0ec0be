package hashtable

import (
	"slices"

	"github.com/tidwall/btree"
)

const (
	branchBits = 4
	// pageItems bounds what one change copies or rearranges.
	pageItems = 512
	// fewItems are gathered into one page again.
	fewItems = pageItems / 4
)

// node holds the items whose hashes share a prefix, in one of three forms: a page,
// branches by the next bits of the hash, or a crowd once no bits are left to branch by.
type node[V any] struct {
	page  page[V]
	count int
	// shared says that a clone may be reading what the node points to.
	shared bool
	// Only names that were made to collide fill a crowd. It keeps each change to them quick.
	crowd *btree.BTreeG[slot[V]]
	// branches is last, so that the way to a page brings all of its node into the cache.
	branches *[1 << branchBits]node[V]
}

// newNode takes items in order.
func newNode[V any](items []slot[V], prefixBits uint8) node[V] {
	n := node[V]{page: page[V]{prefixBits: prefixBits}, count: len(items)}
	switch {
	case n.count <= pageItems:
		n.page = newPage(items, prefixBits)
	case prefixBits < hashBits:
		n.branches = new([1 << branchBits]node[V])
		for i := range n.branches {
			size := 0
			for size < len(items) && n.branch(items[size].hash) == i {
				size++
			}
			n.branches[i], items = newNode(items[:size], prefixBits+branchBits), items[size:]
		}
	default:
		n.crowd = btree.NewBTreeGOptions(func(a, b slot[V]) bool { return a.before(b.key) }, btree.Options{NoLocks: true})
		for _, s := range items {
			n.crowd.Load(s)
		}
	}
	return n
}

func (n *node[V]) branch(hash uint64) int { return int(hash << n.page.prefixBits >> (64 - branchBits)) }

func (n *node[V]) leaf(hash uint64) *node[V] {
	for n.branches != nil {
		n = &n.branches[n.branch(hash)]
	}
	return n
}

func (n *node[V]) get(k key) (value V, found bool) {
	var s slot[V]
	if n = n.leaf(k.hash); n.crowd != nil {
		s, found = n.crowd.Get(slot[V]{key: k})
	} else {
		s, found = n.page.get(k)
	}
	return s.value, found
}

func (n *node[V]) set(k key, value V) (old V, replaced bool) {
	var s slot[V]
	switch n.unshare(); {
	case n.branches != nil:
		s.value, replaced = n.branches[n.branch(k.hash)].set(k, value)
	case n.crowd != nil:
		s, replaced = n.crowd.Set(slot[V]{value, k})
	default:
		s, replaced = n.page.set(slot[V]{value, k})
	}
	if !replaced {
		n.recount(+1)
	}
	return s.value, replaced
}

func (n *node[V]) delete(k key) (s slot[V], found bool) {
	switch n.unshare(); {
	case n.branches != nil:
		s, found = n.branches[n.branch(k.hash)].delete(k)
	case n.crowd != nil:
		s, found = n.crowd.Delete(slot[V]{key: k})
	default:
		s, found = n.page.delete(k)
	}
	if found {
		n.recount(-1)
	}
	return s, found
}

func (n *node[V]) unshare() {
	if !n.shared {
		return
	}
	switch n.shared = false; {
	case n.branches != nil:
		n.branches = new(*n.branches)
		for i := range n.branches {
			n.branches[i].shared = true
		}
	case n.crowd != nil:
		n.crowd = n.crowd.Copy()
	default:
		n.page.slots = slices.Clone(n.page.slots)
	}
}

// recount rebuilds an unshared node if its form does not suit the new count.
func (n *node[V]) recount(change int) {
	n.count += change
	switch isPage := n.branches == nil && n.crowd == nil; {
	case isPage && (n.count > pageItems || !n.page.suits(n.count)):
		*n = newNode(slices.DeleteFunc(n.page.slots, slot[V].free), n.page.prefixBits)
	case !isPage && n.count <= fewItems:
		*n = newNode(slices.Collect(func(yield func(slot[V]) bool) { n.ascend(0, yield) }), n.page.prefixBits)
	}
}

func (n *node[V]) at(index int) slot[V] {
	for n.branches != nil {
		i := 0
		for ; index >= n.branches[i].count; i++ {
			index -= n.branches[i].count
		}
		n = &n.branches[i]
	}
	if n.crowd != nil {
		s, _ := n.crowd.GetAt(index)
		return s
	}
	return n.page.at(index, n.count)
}

// ascend yields the items from a hash on, which is 0 or has the node's prefix.
func (n *node[V]) ascend(from uint64, yield func(slot[V]) bool) (more bool) {
	switch more = true; {
	case n.branches != nil:
		for i := n.branch(from); more && i < len(n.branches); i++ {
			more, from = n.branches[i].ascend(from, yield), 0
		}
	case n.crowd != nil:
		n.crowd.Scan(func(s slot[V]) bool {
			more = yield(s)
			return more
		})
	default:
		more = n.page.ascend(from, yield)
	}
	return more
}
