package command

import (
	"fmt"

	"raftlist/fsm/block"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/quota"
)

// Work on the part of a value that may be on disk is counted whether or not this node has sealed it.
const (
	backlogBytesPerStep = 16
	cachedBytes         = 4 << 20
	// searchBytes is how much of a list one command may search, before the limit factor.
	searchBytes = 1 << 30
)

// WeighSeek counts one access in the middle of a value of so many sealable bytes.
func (c *Call) WeighSeek(valueBytes int64) { c.Weigh(seekSteps(valueBytes)) }

// seekSteps is less for a shorter value, which has smaller blocks and is more likely to be in the cache.
func seekSteps(valueBytes int64) int {
	return int(min(block.Backlog(valueBytes)/64, block.MaxBytes) / backlogBytesPerStep)
}

// seek is a place in a value that the op has been to.
type seek struct {
	key   keyspace.Key
	index int
}

// SeekSteps is the work of getting to one of a value's elements. That is little near an end
// or near the op's last seek, so a script can go through a long list index by index.
func (c *Call) SeekSteps(key keyspace.Key, index, length int, valueBytes int64) int {
	if valueBytes <= block.Allowance {
		return 0
	}
	distance := min(index, length-index)
	if last := c.lastSeek; last.key == key {
		distance = min(distance, max(index-last.index, last.index-index))
	}
	c.lastSeek = seek{key, index}
	return min(seekSteps(valueBytes), distance*int(valueBytes/int64(length))/backlogBytesPerStep)
}

// WeighBacklog counts reading a run of so many bytes of a value.
func (c *Call) WeighBacklog(coveredBytes int64) {
	c.Weigh(int(block.Backlog(coveredBytes) / backlogBytesPerStep))
}

// WeighSearch is WeighBacklog for a search from an end. An op that keeps to one short list finds it in the cache.
func (c *Call) WeighSearch(key keyspace.Key, coveredBytes int64) {
	if coveredBytes <= block.Allowance {
		return
	}
	if last := c.lastSeek.key; coveredBytes > cachedBytes || last != key && last != (keyspace.Key{}) {
		c.WeighBacklog(coveredBytes)
	}
	if c.lastSeek.key != key {
		c.lastSeek = seek{key: key}
	}
}

// SearchBytes is how much of a list a command may search, or 0 if the version has no such limit.
func (c *Call) SearchBytes() int64 {
	if !c.rules.WeighsAllWork {
		return 0
	}
	return searchBytes * int64(c.env.Quota.LimitFactor)
}

// RefuseSearch answers a search that would pass that limit.
func (c *Call) RefuseSearch() {
	c.MeetLimit(fmt.Sprintf("ERR the search would cover more than %d GiB of the list, so nothing was changed; search from the nearer end, or raise %s",
		c.SearchBytes()>>30, quota.LimitFactorSetting))
}
