package command

import (
	"fmt"

	"raftlist/fsm/block"
	"raftlist/fsm/quota"
)

// Work on the part of a value that may be on disk is counted whether or not this node has sealed it.
const (
	backlogBytesPerStep = 16
	// A block has at most about largestBlockBytes, unless it is one element.
	largestBlockBytes = 256 << 10
	// searchBytes is how much of a list one command may search, before the limit factor.
	searchBytes = 1 << 30
)

// WeighSeek counts one access in the middle of a value of so many sealable bytes.
func (c *Call) WeighSeek(valueBytes int64) {
	c.Weigh(int(min(block.Backlog(valueBytes)/64, largestBlockBytes) / backlogBytesPerStep))
}

// WeighBacklog counts reading a run of so many bytes of a value.
func (c *Call) WeighBacklog(coveredBytes int64) {
	c.Weigh(int(block.Backlog(coveredBytes) / backlogBytesPerStep))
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
