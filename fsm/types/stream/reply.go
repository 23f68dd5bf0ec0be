package stream

import (
	"iter"
	"math"

	"raftlist/fsm/command"
)

// itemBytes is what reply.Writer counts for an item, beside its text.
const itemBytes = 16

// idReplyBytes is the most that an id adds to a reply.
const idReplyBytes = itemBytes + maxIDBytes

// replyBytes is the most that an entry adds to a reply. A deleted one has a nil body.
func (b body) replyBytes() int { return idReplyBytes + len(b) + itemBytes*(2+b.count()) }

// budget adds up a reply before anything is changed or written, since the reply to a write cannot be withdrawn.
type budget struct {
	call  *command.Call
	bytes int
}

// add answers with an error if the reply would be too large, or the op has no steps left.
func (b *budget) add(bytes int) bool {
	if !b.call.Afford(4) {
		return false
	}
	if b.bytes += bytes; b.bytes > b.call.ReplyRoom() {
		b.call.RefuseReply()
		return false
	}
	return true
}

// addEntries counts at most so many entries, and also returns the id of the last.
func (b *budget) addEntries(entries iter.Seq2[entryID, body], most int) (count int, last entryID, ok bool) {
	return b.addUntil(math.MaxInt, entries, most)
}

// addBatch is addEntries for new entries, of which it can leave some for the next read. It takes at least one.
func (b *budget) addBatch(entries iter.Seq2[entryID, body], most int) (count int, last entryID, ok bool) {
	const mostBytes = 32 << 20
	streamBytes := min(b.call.ReplyRoom()/4, mostBytes)
	return b.addUntil(min(b.bytes+streamBytes, 2*streamBytes), entries, most)
}

func (b *budget) addUntil(cutBytes int, entries iter.Seq2[entryID, body], most int) (count int, last entryID, ok bool) {
	before := b.bytes
	for id, body := range entries {
		bytes := body.replyBytes()
		if count > 0 && b.bytes+bytes > cutBytes {
			break
		}
		if !b.add(bytes) {
			return 0, last, false
		}
		if count, last = count+1, id; count == most {
			break
		}
	}
	b.call.WeighBacklog(int64(b.bytes - before))
	return count, last, true
}

// addSpan is addEntries, but refuses far too many without reading them. An entry adds more to a reply than it is charged.
func (b *budget) addSpan(s *stream, within span, d direction, most int) (count int, ok bool) {
	if s.exceeds(within, d, most, int64(b.call.ReplyRoom()-b.bytes)) {
		b.call.RefuseReply()
		return 0, false
	}
	count, _, ok = b.addEntries(s.scan(within, d), most)
	return count, ok
}

// writeEntry takes a nil body for an entry that was deleted.
func writeEntry(c *command.Call, id entryID, b body) {
	c.Out.Array(2)
	writeID(c, id)
	if c.Weigh(command.ListedSteps + b.count()*textSteps); b == nil {
		c.Out.NullArray()
		return
	}
	c.Out.Array(b.count())
	for text := range b.texts {
		c.Out.Bulk(text)
	}
}

// writeEntries writes the first count entries, which must exist, as an array.
func writeEntries(c *command.Call, entries iter.Seq2[entryID, body], count int) {
	if c.Out.Array(count); count == 0 {
		return
	}
	for id, body := range entries {
		writeEntry(c, id, body)
		if count--; count == 0 {
			return
		}
	}
}
