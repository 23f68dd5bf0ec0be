package queue

import (
	"raftlist/fsm/codec"
	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/undo"
)

const (
	// A generation takes names for generationMillis, or until they cost maxGenerationBytes or a generationShare of the memory limit.
	generationMillis   = 15 * 60 * 1000
	maxGenerationBytes = 16 << 20
	generationShare    = 64
	// drainedCost is charged for each name, beside its bytes.
	drainedCost = 64
)

// drained remembers how many elements had left each list when it ran empty, for the next list of that name
// to go on from. Names are forgotten a generation at a time, which takes no timer and no order of use.
type drained struct {
	generations
	lists *keyspace.Keyspace
	log   *undo.Log
}

type generations struct {
	recent, older [entry.Databases]*generation
	bytes         int64
	// since is when the recent generation began, on the cluster clock.
	since int64
}

// generation is one database's part of a generation.
type generation struct {
	popped *hashtable.Map[int64]
	bytes  int64
}

func newGeneration() *generation { return &generation{popped: hashtable.New[int64]()} }

func newDrained(lists *keyspace.Keyspace) *drained {
	d := &drained{lists: lists}
	for db := range d.recent {
		d.recent[db], d.older[db] = newGeneration(), newGeneration()
	}
	return d
}

// find returns what had left a key's last list, or 0.
func (d *drained) find(key keyspace.Key) (popped int64) {
	for _, g := range [...]*generation{d.recent[key.DB], d.older[key.DB]} {
		if popped == 0 && g.bytes > 0 && len(key.Name) <= maxKeyBytes {
			popped, _ = g.popped.Get(key.Name)
		}
	}
	return popped
}

// popped counts what has left a key's lists. Its list, which may be nil, takes
// over the count at its first removal, so that a push has nothing to look up.
func (d *drained) popped(key keyspace.Key, item *keyspace.Item) int64 {
	if item != nil && list.TimelineOf(item).Removed > 0 {
		return list.TimelineOf(item).Removed
	}
	return d.find(key)
}

// removed follows the removal of count elements from a list that is being edited.
func (d *drained) removed(c *command.Call, item *keyspace.Item, count int) {
	t := list.TimelineOf(item)
	if t.Removed == int64(count) {
		d.weighLookup(c, item.Key)
		t.Removed += d.find(item.Key)
	}
	if item.Len() == 0 {
		d.keep(c, item.Key, t.Removed)
	}
}

func (d *drained) weighLookup(c *command.Call, key keyspace.Key) {
	c.Weigh(2 * command.LookupSteps(d.recent[key.DB].popped.Len()+d.older[key.DB].popped.Len()))
}

// keep takes a key that may be kept.
func (d *drained) keep(c *command.Call, key keyspace.Key, popped int64) {
	budget := min(maxGenerationBytes, c.MemoryLimit()/generationShare)
	if len(key.Name) > maxKeyBytes || nameCost(key.Name) > budget {
		return
	}
	if d.weighLookup(c, key); d.bytes == 0 {
		d.save(0)
		d.since = c.Clock
	}
	if isNew := d.set(d.recent[key.DB], key.Name, popped); isNew && d.bytes > budget && d.recentBytes() > budget {
		c.Weigh(d.turnOver(c.Clock, budget))
	}
}

func nameCost(name string) int64 { return drainedCost + int64(len(name)) }

func (d *drained) recentBytes() (bytes int64) {
	for _, g := range d.recent {
		bytes += g.bytes
	}
	return bytes
}

// set removes the name if popped is 0.
func (d *drained) set(g *generation, name string, popped int64) (isNew bool) {
	var old, change int64
	if popped == 0 {
		if name, old, _ = g.popped.Take(name); old == 0 {
			return false
		}
		change = -nameCost(name)
	} else if old, _ = g.popped.Set(name, popped); old == 0 {
		change = nameCost(name)
	}
	if g.bytes, d.bytes = g.bytes+change, d.bytes+change; d.log != nil {
		d.log.AddFunc(func() { d.set(g, name, old) }, len(name))
	}
	return old == 0
}

// save comes before a change of the generations as wholes, which drops so many bytes.
func (d *drained) save(droppedBytes int64) {
	if d.log != nil {
		was := d.generations
		d.log.AddFunc(func() { d.generations = was }, 4*undo.ChangeCost+int(droppedBytes))
	}
}

// age runs with each entry, so that forgetting never needs one of its own.
func (d *drained) age(clock, memoryLimit int64) {
	if d.bytes > 0 && clock-d.since >= generationMillis {
		d.turnOver(clock, min(maxGenerationBytes, memoryLimit/generationShare))
	}
}

// turnOver drops the older generation, but for names whose lists have yet to take over their counts.
func (d *drained) turnOver(clock, budget int64) (steps int) {
	dropped, kept := d.older, d.recentBytes()
	d.save(d.bytes - kept)
	d.older, d.bytes, d.since = d.recent, kept, clock
	for db, g := range dropped {
		d.recent[db] = newGeneration()
		keys, _ := d.lists.Len(db)
		steps += command.ListedSteps + g.popped.Len()*(command.ListedSteps+4*command.LookupSteps(keys)) + int(g.bytes/command.HashedBytesPerStep)
		for name, popped := range g.popped.All {
			item := d.lists.Stored(keyspace.Key{DB: db, Name: name})
			if item != nil && item.Value.Kind() == list.Kind && list.TimelineOf(item).Removed == 0 && d.find(item.Key) == 0 && d.bytes-kept < budget/2 {
				d.set(d.recent[db], name, popped)
			}
		}
	}
	return steps
}

func (d *drained) forget(key keyspace.Key) {
	if d.bytes > 0 && len(key.Name) <= maxKeyBytes {
		d.set(d.recent[key.DB], key.Name, 0)
		d.set(d.older[key.DB], key.Name, 0)
	}
}

func (d *drained) flush(db int) {
	if bytes := d.recent[db].bytes + d.older[db].bytes; bytes > 0 {
		d.save(bytes)
		d.recent[db], d.older[db], d.bytes = newGeneration(), newGeneration(), d.bytes-bytes
	}
}

func (d *drained) swap(swap keyspace.Swap) {
	d.save(0)
	d.recent[swap.A], d.recent[swap.B] = d.recent[swap.B], d.recent[swap.A]
	d.older[swap.A], d.older[swap.B] = d.older[swap.B], d.older[swap.A]
}

func (all *generations) each() []*generation { return append(all.recent[:], all.older[:]...) }

func (all *generations) freeze() generations {
	frozen := *all
	for db := range frozen.recent {
		frozen.recent[db], frozen.older[db] = &generation{popped: all.recent[db].popped.Clone()}, &generation{popped: all.older[db].popped.Clone()}
	}
	return frozen
}

func (all *generations) encode(w *codec.Writer) {
	if w.Bool(all.bytes > 0); all.bytes == 0 {
		return
	}
	w.Int(all.since)
	for _, g := range all.each() {
		w.Count(g.popped.Len())
		for name, popped := range g.popped.All {
			w.Text(name)
			w.Int(popped)
		}
	}
}

func (d *drained) decode(r *codec.Reader) {
	if !r.Bool() {
		return
	}
	d.since = r.Int()
	for _, g := range d.each() {
		for range r.Each {
			d.set(g, r.Text(), r.Int())
		}
	}
}
