package stream

import (
	"math"

	"raftlist/fsm/command"
)

// maxEntryBytes is the most that an entry and its key may add to a reply, so that any
// cluster can read it. That is more than a client can send, so only a script can pass it.
const maxEntryBytes = command.MinReplyBytes - 1<<20

// wantedID is XADD's choice of an id.
type wantedID struct {
	entryID
	anyMillis, anySeq bool
}

func readWantedID(c *command.Call, arg []byte) (want wantedID, ok bool) {
	if string(arg) == "*" {
		return wantedID{anyMillis: true, anySeq: true}, true
	}
	if ms, rest, ok := cutID(arg); ok && string(rest) == "*" {
		return wantedID{entryID: entryID{ms: ms}, anySeq: true}, true
	}
	want.entryID, ok = readID(c, arg)
	return want, ok
}

// following returns the id for an entry behind the last one, or the error reply.
func (w wantedID) following(last entryID, now int64) (id entryID, problem string) {
	switch id = w.entryID; {
	case last == maxID:
		return id, "ERR The stream has exhausted the last possible ID, unable to add more items"
	case w.anyMillis:
		if id.ms = uint64(max(now, 0)); id.ms <= last.ms {
			id = last.next()
		}
	case w.anySeq && id.ms == last.ms && last.seq < math.MaxUint64:
		id = last.next()
	}
	if !last.before(id) {
		return id, "ERR The ID specified in XADD is equal or smaller than the target stream top item"
	}
	return id, ""
}

type addRequest struct {
	trimming
	id       wantedID
	texts    [][]byte
	noCreate bool
}

func readAddRequest(c *command.Call) (r addRequest, ok bool) {
	args := c.Args[2:]
	for len(args) > 0 {
		used, ok := r.readOption(c, args)
		if !ok {
			return r, false
		}
		if used == 0 && command.IsWord(args[0], "nomkstream") {
			r.noCreate, used = true, 1
		}
		if used == 0 {
			if r.id, ok = readWantedID(c, args[0]); !ok {
				return r, false
			}
			r.texts = args[1:]
			break
		}
		args = args[used:]
	}
	switch {
	case !r.check(c, false):
	case len(r.texts) == 0 || len(r.texts)%2 != 0:
		c.Out.Error(c.Row.ArityError())
	case r.id == wantedID{}:
		c.Out.Error("ERR The ID specified in XADD must be greater than 0-0")
	case len(c.Args[1])+bodyBytes(r.texts)+len(r.texts)*itemBytes > maxEntryBytes:
		c.MeetLimit("ERR Elements are too large to be stored")
	default:
		return r, true
	}
	return r, false
}

func add(c *command.Call) {
	r, ok := readAddRequest(c)
	if !ok {
		return
	}
	item, ok := c.FindKind(c.Args[1], Kind)
	var last entryID
	switch {
	case !ok:
		return
	case item != nil:
		last = streamOf(item).last
	case r.noCreate:
		c.Out.Null()
		return
	}
	id, problem := r.id.following(last, c.Now)
	if problem != "" {
		c.Out.Error(problem)
		return
	}
	if item == nil {
		c.Weigh(changeSteps)
		item = c.Put(c.Key(c.Args[1]), newStream())
	} else {
		item = c.Keys.Edit(item)
	}
	c.WeighWaking(item)
	s := streamOf(item)
	c.WeighChange(searchSteps + len(r.texts)*textSteps)
	s.add(id, r.texts)
	r.apply(c, s)
	writeID(c, id)
}

// readCounters reads XSETID's arguments. What they leave out is unknown or zero.
func readCounters(c *command.Call) (to counters, ok bool) {
	to.added = unknown
	to.last, ok = readID(c, c.Args[2])
	for options := c.Args[3:]; ok && len(options) > 0; options = options[2:] {
		switch {
		case len(options) >= 2 && command.IsWord(options[0], "entriesadded"):
			to.added, ok = readNatural(c, options[1], "ERR entries_added must be positive")
		case len(options) >= 2 && command.IsWord(options[0], "maxdeletedid"):
			if to.maxDeleted, ok = readID(c, options[1]); ok && to.last.before(to.maxDeleted) {
				c.Out.Error("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id")
				return to, false
			}
		default:
			c.Out.Error(command.ErrSyntax)
			return to, false
		}
	}
	return to, ok
}

func setID(c *command.Call) {
	to, ok := readCounters(c)
	if !ok {
		return
	}
	item, ok := c.FindKind(c.Args[1], Kind)
	switch s := streamOf(item); {
	case !ok:
	case s == nil:
		c.Out.Error(errNoKey)
	case to.last.before(s.maxDeleted):
		c.Out.Error("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id")
	case to.last.before(s.lastID()):
		c.Out.Error("ERR The ID specified in XSETID is smaller than the target stream top item")
	case to.added != unknown && to.added < int64(s.length):
		c.Out.Error("ERR The entries_added specified in XSETID is smaller than the target stream length")
	default:
		if to.added == unknown {
			to.added = s.added
		}
		if to.maxDeleted.isZero() {
			to.maxDeleted = s.maxDeleted
		}
		streamOf(c.Keys.Amend(item)).setCounters(to)
		c.Out.OK()
	}
}
