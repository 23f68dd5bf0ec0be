package hashtable

import "github.com/cespare/xxhash/v2"

const (
	// hashBits keeps cursors exact in clients that hold them in a float64.
	hashBits   = 48
	unusedBits = 64 - hashBits
)

// key is a name and its hash, which has its lowest bit set so that only a free slot has 0.
type key struct {
	hash uint64
	name string
}

func keyOf(name string) key {
	return key{xxhash.Sum64String(name)>>unusedBits<<unusedBits | 1, name}
}

func (a key) free() bool { return a.hash == 0 }

func (a key) before(b key) bool { return a.hash < b.hash || a.hash == b.hash && a.name < b.name }

// slot has its value first, where an empty one takes no room.
type slot[V any] struct {
	value V
	key
}
