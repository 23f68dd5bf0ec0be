package stream

import (
	"raftlist/fsm/block"
	"raftlist/fsm/command"
)

const (
	// Entries are near each other if they are at most about a block and at most nearEntries apart.
	nearEntries = 256
	// nearSteps is the work of telling whether they are.
	nearSteps = 128
	// A command goes over its ids up to mostPasses times. Only its first cachedSeeks blocks are sure to be read once.
	mostPasses, cachedSeeks = 3, 16
)

// seeker counts the blocks that a command may have to read for the ids that it visits. It goes by
// the entries between them, never by what is sealed. The ends are free, and so is a short way back.
type seeker struct {
	call    *command.Call
	entries *entries
	// at is the furthest id since the last jump, or zero.
	at    entryID
	seeks int
}

func (s *stream) seeker(c *command.Call) seeker { return seeker{call: c, entries: &s.entries} }

// weighSeek is for a command that starts to read at one place.
func (s *stream) weighSeek(c *command.Call, id entryID) {
	k := s.seeker(c)
	k.weigh(id)
}

// afford is weigh, but answers with an error if the op has no steps left.
func (k *seeker) afford(id entryID) bool {
	k.weigh(id)
	return k.call.Afford(0)
}

func (k *seeker) weigh(id entryID) {
	e := k.entries
	if block.Backlog(e.bytes) == 0 || !e.firstID().before(id) || !id.before(e.lastID()) {
		return
	}
	entryBytes := int(min(e.bytes/int64(e.length), block.Allowance))
	reach := min(block.Allowance/entryBytes, nearEntries)
	distance := func(from, to entryID) int {
		k.call.Weigh(nearSteps)
		return e.countIn(span{from.next(), to}, reach+1)
	}
	switch from := k.at; {
	case from.isZero():
	case from.before(id):
		if passed := distance(from, id); passed <= reach {
			k.call.Weigh(passed * entryBytes / command.CopiedBytesPerStep)
			k.at = id
			return
		}
	case from == id || distance(id, from) <= reach:
		return
	}
	if k.at = id; distance(id, maxID) <= reach || distance(entryID{}, id) <= reach {
		return
	}
	passes := 1
	if k.seeks++; k.seeks > cachedSeeks {
		passes = mostPasses
	}
	for range passes {
		k.call.WeighSeek(e.bytes)
	}
}
