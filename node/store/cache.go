package store

import "github.com/hashicorp/raft"

const (
	cacheEntries = 8192
	cacheBytes   = 40 << 20
)

// entryCache holds a run of the newest entries, sharing their data with Raft.
type entryCache struct {
	ring         [cacheEntries]raft.Log
	first, count uint64
	bytes        int
}

func (c *entryCache) get(index uint64) (raft.Log, bool) {
	if index < c.first || index-c.first >= c.count {
		return raft.Log{}, false
	}
	return c.ring[index%cacheEntries], true
}

// add takes the entry that follows the last one, and keeps it whatever its size.
func (c *entryCache) add(entry *raft.Log) {
	for c.count == cacheEntries || (c.count > 0 && c.bytes+entryBytes(entry) > cacheBytes) {
		c.dropOldest()
	}
	if c.count == 0 {
		c.first = entry.Index
	}
	c.ring[entry.Index%cacheEntries] = *entry
	c.bytes += entryBytes(entry)
	c.count++
}

// keep drops the entries outside kept.
func (c *entryCache) keep(kept span) {
	for c.count > 0 && c.first < kept.first {
		c.dropOldest()
	}
	for c.count > 0 && c.first+c.count-1 > kept.last {
		c.release(c.first + c.count - 1)
	}
}

func (c *entryCache) dropOldest() {
	c.release(c.first)
	c.first++
}

func (c *entryCache) release(index uint64) {
	slot := &c.ring[index%cacheEntries]
	c.bytes -= entryBytes(slot)
	*slot = raft.Log{}
	c.count--
}

func entryBytes(entry *raft.Log) int { return len(entry.Data) + len(entry.Extensions) }
