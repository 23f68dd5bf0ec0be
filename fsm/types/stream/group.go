package stream

import (
	"iter"

	"github.com/tidwall/btree"
)

// What the parts of a group are charged, beside their names. Their trees are only partly filled.
const (
	groupCost    = 640
	consumerCost = 320
	pendingCost  = 112
	returnedCost = 32
)

// never is the time at which a new consumer was last active.
const never = -1

// cursor is how far a group has got: the last id delivered, and how many entries that makes, which may be unknown.
type cursor struct {
	last entryID
	read int64
}

// serial numbers a group's consumers, so that pending entries hold no pointer and no long name
// is compared for each of them. It differs after a restore, and shows in no result.
type serial uint64

// pendingEntry was delivered, and is not yet acknowledged.
type pendingEntry struct {
	id          entryID
	consumer    serial
	deliveredAt int64
	deliveries  int64
}

// activity has the Unix milliseconds at which a consumer last asked for entries, and last got any.
type activity struct{ seenAt, activeAt int64 }

type consumer struct {
	owner  *owner
	name   string
	serial serial
	activity
	pending *btree.BTreeG[entryID]
}

// group is a consumer group. It is changed only through a groupEditor.
type group struct {
	owner *owner
	name  string
	cursor
	pending    *btree.BTreeG[pendingEntry]
	consumers  btree.Map[serial, *consumer]
	serials    btree.Map[string, serial]
	lastSerial serial
	// returned entries were put back, and are the next to be delivered. The stream has each, and none is above the cursor.
	returned *btree.BTreeG[entryID]
	bytes    int64
}

func newGroup(name string, at cursor) *group {
	return &group{name: name, cursor: at, bytes: groupCost + int64(len(name)), returned: newTree(entryID.before),
		pending: newTree(func(a, b pendingEntry) bool { return a.id.before(b.id) })}
}

func (g *group) consumer(number serial) *consumer {
	who, _ := g.consumers.Get(number)
	return who
}

// consumerNamed returns nil if there is none.
func (g *group) consumerNamed(name string) *consumer {
	if number, found := g.serials.Get(name); found {
		return g.consumer(number)
	}
	return nil
}

// eachConsumer yields the consumers in the order of their names.
func (g *group) eachConsumer(yield func(*consumer) bool) {
	g.serials.Scan(func(_ string, number serial) bool { return yield(g.consumer(number)) })
}

func (g *group) pendingAt(id entryID) (pendingEntry, bool) {
	return g.pending.Get(pendingEntry{id: id})
}

// pendingIn yields the pending entries in a span: a consumer's, or all if that is nil.
func (g *group) pendingIn(s span, of *consumer) iter.Seq[pendingEntry] {
	return func(yield func(pendingEntry) bool) {
		visit := func(p pendingEntry) bool { return !s.last.before(p.id) && yield(p) }
		if of == nil {
			g.pending.Ascend(pendingEntry{id: s.first}, visit)
			return
		}
		of.pending.Ascend(s.first, func(id entryID) bool {
			p, _ := g.pendingAt(id)
			return visit(p)
		})
	}
}

// unread yields what a group would be given next, leaving out the ids up to one.
func (s *stream) unread(g *group, skipped entryID) iter.Seq2[entryID, body] {
	return func(yield func(entryID, body) bool) {
		more, from := true, g.last
		if skipped.before(from) {
			g.returned.Ascend(skipped.next(), func(id entryID) bool {
				more = yield(id, s.get(id))
				return more
			})
		} else {
			from = skipped
		}
		if more {
			s.scan(after(from), upwards, yield)
		}
	}
}
