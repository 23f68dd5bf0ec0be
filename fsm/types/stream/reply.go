package stream

import (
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

// tally adds entries to a budget, as an iterator yields them.
type tally struct {
	budget *budget
	most   int
	// Entries after the first are left out once the budget would pass cutBytes.
	startBytes, cutBytes int
	count                int
	last                 entryID
	refused              bool
}

// entries starts a tally of at most so many.
func (b *budget) entries(most int) tally {
	return tally{budget: b, most: most, startBytes: b.bytes, cutBytes: math.MaxInt}
}

// batch is entries for new ones, of which some can be left for the next read.
func (b *budget) batch(most int) tally {
	const mostBytes = 32 << 20
	t, streamBytes := b.entries(most), min(b.call.ReplyRoom()/4, mostBytes)
	t.cutBytes = min(b.bytes+streamBytes, 2*streamBytes)
	return t
}

func (t *tally) add(id entryID, b body) (more bool) {
	bytes := b.replyBytes()
	if t.count > 0 && t.budget.bytes+bytes > t.cutBytes {
		return false
	}
	if t.refused = !t.budget.add(bytes); t.refused {
		return false
	}
	t.count, t.last = t.count+1, id
	return t.count < t.most
}

// finish reports whether the entries fit. If not, the call has been answered.
func (t *tally) finish() (count int, ok bool) {
	t.budget.call.WeighBacklog(int64(t.budget.bytes - t.startBytes))
	return t.count, !t.refused
}

// addSpan counts at most so many entries. It refuses far too many without
// reading them, since an entry adds more to a reply than it is charged.
func (b *budget) addSpan(s *stream, within span, d direction, most int) (count int, ok bool) {
	if s.exceeds(within, d, most, int64(b.call.ReplyRoom()-b.bytes)) {
		b.call.RefuseReply()
		return 0, false
	}
	t := b.entries(most)
	s.scan(within, d, t.add)
	return t.finish()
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

// writeEntries writes the first count entries of a span, which must exist, as an array.
func writeEntries(c *command.Call, s *stream, within span, d direction, count int) {
	if c.Out.Array(count); count > 0 {
		s.scan(within, d, func(id entryID, b body) bool {
			writeEntry(c, id, b)
			count--
			return count > 0
		})
	}
}
