package check

import (
	"fmt"
	"slices"
	"strconv"

	"raftlist/cmd/internal/respclient"
)

// Stream is a stream with at most one consumer group. Its ids are 1-0, 1-1 and so on, which a model can predict.
type Stream struct{ Key, Group string }

// streamState has a slot for each id given out so far.
type streamState struct {
	slots    []slot
	hasGroup bool
}

type slot struct {
	value   string
	deleted bool
	// read says that the group has had the entry as a new one.
	read bool
	// owner is empty unless the entry is pending.
	owner      string
	deliveries int
}

const (
	streamField = "v"
	// everything is a count above that of any history's entries.
	everything = "1000"
)

// anyInteger stands in a right reply for an idle time.
const anyInteger respclient.Kind = '?'

func streamID(n int) string { return "1-" + strconv.Itoa(n) }

func (s *streamState) entry(n int) reply {
	return array(bulk(streamID(n)), list(streamField, s.slots[n].value))
}

func (s Stream) write(change func(*streamState) reply, command ...string) Op {
	return Op{Commands: one(command...), apply: func(d data) reply { return s.edit(d, change) }}
}

func (s Stream) edit(d data, change func(*streamState) reply) reply {
	state := d.streams[s.Key]
	state.slots = slices.Clone(state.slots)
	r := change(&state)
	if state.hasGroup || len(state.slots) > 0 {
		d.streams[s.Key] = state
	}
	return r
}

func (s Stream) read(look func(*streamState) reply, command ...string) Op {
	return Op{Commands: one(command...), readOnly: true, apply: func(d data) reply { return look(new(d.streams[s.Key])) }}
}

func (s Stream) noGroup(context string) reply {
	return failure(fmt.Sprintf("NOGROUP No such key '%s' or consumer group '%s'%s", s.Key, s.Group, context))
}

// Add is XADD.
func (s Stream) Add(value string) Op {
	return s.write(func(state *streamState) reply {
		state.slots = append(state.slots, slot{value: value})
		return bulk(streamID(len(state.slots) - 1))
	}, "XADD", s.Key, "1-*", streamField, value)
}

// Delete is XDEL of the entry that was added as number n, counting from 0. It stays pending.
func (s Stream) Delete(n int) Op {
	return s.write(func(state *streamState) reply {
		found := n < len(state.slots) && !state.slots[n].deleted
		if found {
			state.slots[n].deleted = true
		}
		return flag(found)
	}, "XDEL", s.Key, streamID(n))
}

// Range reads the whole stream.
func (s Stream) Range() Op {
	return s.read(func(state *streamState) reply {
		var entries []reply
		for n, slot := range state.slots {
			if !slot.deleted {
				entries = append(entries, state.entry(n))
			}
		}
		return array(entries...)
	}, "XRANGE", s.Key, "-", "+")
}

// CreateGroup is XGROUP CREATE, at the stream's start.
func (s Stream) CreateGroup() Op {
	return s.write(func(state *streamState) reply {
		if state.hasGroup {
			return failure("BUSYGROUP Consumer Group name already exists")
		}
		state.hasGroup = true
		return reply{Kind: respclient.Status, Text: []byte("OK")}
	}, "XGROUP", "CREATE", s.Key, s.Group, "0", "MKSTREAM")
}

// ReadGroup is XREADGROUP of one new entry. If that is put back, it is new again.
func (s Stream) ReadGroup(consumer string) Op { return s.readGroup(consumer) }

// BlockingReadGroup is ReadGroup with BLOCK.
func (s Stream) BlockingReadGroup(consumer, millis string) Op {
	op := s.readGroup(consumer, "BLOCK", millis)
	op.Blocks = true
	return op
}

func (s Stream) readGroup(consumer string, options ...string) Op {
	noGroup := s.noGroup(" in XREADGROUP with GROUP option")
	op := s.write(func(state *streamState) reply {
		if !state.hasGroup {
			return noGroup
		}
		for n := range state.slots {
			if slot := &state.slots[n]; !slot.deleted && !slot.read {
				slot.owner, slot.deliveries, slot.read = consumer, 1, true
				return array(array(bulk(s.Key), array(state.entry(n))))
			}
		}
		return null()
	}, slices.Concat([]string{"XREADGROUP", "GROUP", s.Group, consumer, "COUNT", "1"}, options, []string{"STREAMS", s.Key, ">"})...)
	op.taken = func(r reply) []string {
		if r.Kind != respclient.Array {
			return nil
		}
		return r.Items[0].Items[1].Items[0].Strings()[:1]
	}
	op.putBack = func(d data, id string) {
		s.edit(d, func(state *streamState) reply {
			for n := range state.slots {
				// An entry that somebody has claimed or acknowledged since is no longer this read's.
				if slot := &state.slots[n]; streamID(n) == id && slot.owner == consumer && slot.deliveries == 1 {
					slot.owner, slot.read = "", false
				}
			}
			return null()
		})
	}
	op.followUp = remedy(noGroup.String(), s.CreateGroup())
	return op
}

// Acknowledge is XACK of entry number n.
func (s Stream) Acknowledge(n int) Op {
	return s.write(func(state *streamState) reply {
		pending := n < len(state.slots) && state.slots[n].owner != ""
		if pending {
			state.slots[n].owner = ""
		}
		return flag(pending)
	}, "XACK", s.Key, s.Group, streamID(n))
}

// ClaimAll is XAUTOCLAIM of every pending entry, however short its idle time. It drops those that were deleted.
func (s Stream) ClaimAll(consumer string) Op {
	return s.write(func(state *streamState) reply {
		if !state.hasGroup {
			return s.noGroup("")
		}
		var claimed, dropped []reply
		for n := range state.slots {
			switch slot := &state.slots[n]; {
			case slot.owner == "":
			case slot.deleted:
				slot.owner, dropped = "", append(dropped, bulk(streamID(n)))
			default:
				slot.owner, claimed = consumer, append(claimed, state.entry(n))
				slot.deliveries++
			}
		}
		return array(bulk("0-0"), array(claimed...), array(dropped...))
	}, "XAUTOCLAIM", s.Key, s.Group, consumer, "0", "0-0", "COUNT", everything)
}

// Pending reads every pending entry's owner and delivery count.
func (s Stream) Pending() Op {
	return s.read(func(state *streamState) reply {
		if !state.hasGroup {
			return s.noGroup("")
		}
		var rows []reply
		for n, slot := range state.slots {
			if slot.owner != "" {
				rows = append(rows, array(bulk(streamID(n)), bulk(slot.owner), reply{Kind: anyInteger}, integer(slot.deliveries)))
			}
		}
		return array(rows...)
	}, "XPENDING", s.Key, s.Group, "-", "+", everything)
}
