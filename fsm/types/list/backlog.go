package list

import (
	"math"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list/deque"
)

// reach is what a search wants: so many matches among the first most elements from an end.
type reach struct {
	from          deque.End
	value         []byte
	matches, most int
}

// allows reports whether the search ends within the limit, and answers with an error if not.
// Only a list past that limit is searched here, and then again by the caller.
func (r reach) allows(c *command.Call, item *keyspace.Item) bool {
	limit := c.SearchBytes()
	if limit == 0 || item == nil || Of(item).Bytes() <= limit {
		return true
	}
	sought, wanted := deque.Sought{Value: r.value, MostBytes: limit}, r.matches
	if wanted < math.MaxInt || r.most < item.Len() {
		for range Of(item).Matches(r.from, r.most, &sought) {
			if wanted--; wanted == 0 {
				break
			}
		}
		if weighSearch(c, item, &sought); sought.Bytes <= limit {
			return true
		}
	}
	c.RefuseSearch()
	return false
}

func weighSearch(c *command.Call, item *keyspace.Item, sought *deque.Sought) {
	c.Weigh(sought.Steps)
	c.WeighSearch(item.Key, sought.ReadBytes)
}

// ReplyHolds reports whether the reply has room for count elements at an end, and answers with an error
// if not. Dispatch cannot withdraw the reply to a write, so a write that takes many asks first.
func ReplyHolds(c *command.Call, list *deque.Deque, end deque.End, count, extraBytesEach int) bool {
	const framingBytes = 16
	return count <= 1 || spanFits(c, list, int(end)*(list.Len()-count), count, framingBytes+extraBytesEach)
}

// spanFits is ReplyHolds for elements from an index on.
func spanFits(c *command.Call, list *deque.Deque, index, count, extraBytesEach int) bool {
	room := int64(c.ReplyRoom()) - int64(extraBytesEach)*int64(count)
	if list.Bytes() <= room || list.ValueBytes(index, count) <= room {
		return true
	}
	c.RefuseReply()
	return false
}

// WeighEdit counts a change at an index of a list, which moves the rest of a chunk, and may thaw a block and seal it again.
// One that adds or takes so many bytes that chunks split or vanish also moves those up to the nearer end.
func WeighEdit(c *command.Call, item *keyspace.Item, index, changedBytes int) {
	const chunkElements, chunkBytes, residentChunks, blockBytes = 8192, 4096, 8192, 64 << 10
	length, bytes := item.Len(), Of(item).Bytes()
	chunks := min(index, length-index, int(bytes/chunkBytes), residentChunks+int(bytes/blockBytes))
	c.Weigh(min(length, chunkElements)/8 + int(min(bytes, 2*chunkBytes))/64 + 2*chunks*min(changedBytes, chunkBytes)/chunkBytes)
	c.Weigh(3 * c.SeekSteps(item.Key, index, length, bytes))
}
