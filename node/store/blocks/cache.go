package blocks

import (
	"math"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"raftlist/fsm/block"
)

// cache keeps the blocks that were used last, up to a size. It is not safe for concurrent use.
type cache struct {
	*simplelru.LRU[block.Ref, []byte]
	bytes, mostBytes int64
}

func newCache(mostBytes int64) *cache {
	c := &cache{mostBytes: mostBytes}
	// Only a size below 1 is an error.
	c.LRU, _ = simplelru.NewLRU(math.MaxInt, func(ref block.Ref, _ []byte) { c.bytes -= int64(ref.Bytes) })
	return c
}

// keep takes a block that the cache does not have.
func (c *cache) keep(ref block.Ref, content []byte) {
	if size := int64(ref.Bytes); size <= c.mostBytes {
		c.Add(ref, content)
		for c.bytes += size; c.bytes > c.mostBytes; {
			c.RemoveOldest()
		}
	}
}
