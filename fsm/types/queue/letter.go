package queue

import (
	"github.com/tidwall/btree"

	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

// letter is the tag of a dead letter: a serial number that tells it from all others, and the number of its origin.
type letter uint64

const (
	letterFlags = claimFlag | 1<<62
	originBits  = 22
	originMask  = 1<<originBits - 1
	// maxTaggedLetters bounds the memory of a list's tags, which stay there when its elements go to disk.
	maxTaggedLetters = 1_000_000
)

func newLetter(serial, origin uint64) letter {
	return letter(letterFlags | serial<<originBits | origin)
}

// letterOf returns the letter that an element's tag holds, if any.
func letterOf(tag uint64) (l letter, ok bool) { return letter(tag), tag&letterFlags == letterFlags }

func (l letter) id() uint64     { return uint64(l) &^ letterFlags }
func (l letter) serial() uint64 { return l.id() >> originBits }

// origin is 0 for the queue that the list is named after, which so needs no record.
func (l letter) origin() uint64 { return uint64(l) & originMask }

// origin is a queue that has letters in a list.
type origin struct {
	number uint64
	// first is the serial number of its first letter. Earlier letters with its number are another queue's.
	first   uint64
	letters int
}

// origins are those of one dead-letter list. The zero value has none.
type origins struct {
	byName   *btree.Map[string, origin]
	byNumber *btree.Map[uint64, string]
	letters  int
	bytes    int64
}

func (o origins) clone() origins {
	if o.byName != nil {
		o.byName, o.byNumber = o.byName.Copy(), o.byNumber.Copy()
	}
	return o
}

// Origin returns what a list's state knows of a queue. The state may be nil, here and in OriginOf and KnownLetters.
func (q *queueState) Origin(name string) (found origin) {
	if q.KnownLetters() > 0 {
		found, _ = q.origins.byName.Get(name)
	}
	return found
}

// OriginOf returns the queue that is on record for a letter.
func (q *queueState) OriginOf(l letter) (name string, ok bool) {
	if q.KnownLetters() > 0 {
		name, ok = q.origins.byNumber.Get(l.origin())
	}
	return name, ok && l.serial() >= q.Origin(name).first
}

// KnownLetters counts those whose origin is on record.
func (q *queueState) KnownLetters() int {
	if q == nil {
		return 0
	}
	return q.origins.letters
}

// SetOrigin forgets an origin that has no letters. It keeps the name.
func (q *queueState) SetOrigin(name string, to origin) {
	o, was := &q.origins, q.Origin(name)
	if o.byName == nil {
		o.byName, o.byNumber = new(btree.Map[string, origin]), new(btree.Map[uint64, string])
	}
	cost := holdCost + int64(len(name))
	if to.letters == 0 {
		o.byName.Delete(name)
		o.byNumber.Delete(was.number)
		o.bytes -= cost
	} else if o.byName.Set(name, to); was.letters == 0 {
		o.byNumber.Set(to.number, name)
		o.bytes += cost
	}
	if o.letters += to.letters - was.letters; q.log != nil {
		q.log.AddFunc(func() { q.SetOrigin(name, was) }, len(name))
	}
}

// DropOrigins forgets them all.
func (q *queueState) DropOrigins() {
	if was := q.origins; q.log != nil {
		q.log.AddFunc(func() { q.origins = was }, int(was.bytes))
	}
	q.origins = origins{}
}

// freeOrigin returns a number that no origin has, or 0 if it finds none soon.
func (q *queueState) freeOrigin(serial uint64) uint64 {
	const tries, stride = 32, 0x9e3779b1
	for try := range uint64(tries) {
		number := (serial + try*stride) & originMask
		if _, taken := q.OriginOf(newLetter(serial, number)); !taken && number != 0 {
			return number
		}
	}
	return 0
}

func (q *queueState) encodeOrigins(w *codec.Writer) {
	if q.KnownLetters() == 0 {
		w.Count(0)
		return
	}
	w.Count(q.origins.byName.Len())
	q.origins.byName.Scan(func(name string, o origin) bool {
		w.Text(name)
		w.Uint(o.number)
		w.Uint(o.first)
		w.Count(o.letters)
		return true
	})
}

func (q *queueState) decodeOrigins(r *codec.Reader) {
	for range r.Each {
		if name, o := r.Text(), (origin{r.Uint(), r.Uint(), int(r.Uint())}); r.Require(o.letters > 0, "dead letters' origin") {
			q.SetOrigin(name, o)
		}
	}
}

// tagLetter returns the tag, or 0, for a dead letter of a queue that is about to enter a list of some length.
func (f *flow) tagLetter(c *command.Call, queue, target keyspace.Key, length int) uint64 {
	if !c.SteersQueues() || length >= maxTaggedLetters {
		return 0
	}
	if length == 0 {
		f.dropOrigins(c, target) // They outlast a list that another type has overwritten.
	}
	f.store.lastLetter++
	serial := f.store.lastLetter
	if target.Name == queue.Name+deadSuffix && f.policies.byDB[queue.DB].IsSoleUser(queue.Name, target.Name) {
		return uint64(newLetter(serial, 0))
	}
	state := f.store.find(target)
	o := state.Origin(queue.Name)
	if o.letters == 0 {
		if o = (origin{number: state.freeOrigin(serial), first: serial}); o.number == 0 {
			return 0
		}
	}
	o.letters++
	c.WeighChange(4*command.TreeSteps(state.KnownLetters()) + len(queue.Name)/command.CopiedBytesPerStep)
	f.store.change(c, target, func(q *queueState) { q.SetOrigin(queue.Clone().Name, o) })
	return uint64(newLetter(serial, o.number))
}

// uncount takes letters that have left a list off the counts of their origins.
func (f *flow) uncount(c *command.Call, key keyspace.Key, letters []letter) {
	known := f.store.find(key).KnownLetters()
	if known == 0 {
		return
	}
	c.WeighChange(len(letters) * 4 * command.TreeSteps(known))
	f.store.change(c, key, func(q *queueState) {
		for _, l := range letters {
			if name, ok := q.OriginOf(l); ok {
				o := q.Origin(name)
				o.letters--
				q.SetOrigin(name, o)
			}
		}
	})
}

func (f *flow) dropOrigins(c *command.Call, key keyspace.Key) {
	if f.store.find(key).KnownLetters() > 0 {
		f.store.change(c, key, (*queueState).DropOrigins)
	}
}
