// Package watch keeps the keys that connections WATCH, and notes when one changes.
package watch

import (
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/undo"
)

// Module returns the commands.
func (all *Watches) Module() command.Module {
	return command.Module{Rows: []*command.Row{
		{Name: "watch", Arity: -2, Flags: command.Fast | command.NoScript, Keys: command.EveryKey, Group: "transactions", Run: all.watch,
			Syntax: "key [key ...]", Summary: "Makes the next EXEC fail if one of the keys changes first, through any node."},
		{Name: "unwatch", Arity: 1, Flags: command.Fast | command.NoScript, Group: "transactions", Run: all.unwatch,
			Summary: "Forgets the watched keys."},
	}}
}

// maxBytes is the watches' own budget, so that they work when the data is at its limit.
// It changes results, so changing it means a new version.
const maxBytes = 256 << 20

// watch is one connection's watched keys.
type watch struct {
	keys  []keyspace.Key
	bytes int64
	// broken says that one of the keys has changed.
	broken bool
}

// Watches are replicated so that EXEC fails exactly when it would on one server,
// also for a key that was created and deleted again. No result depends on their order.
type Watches struct {
	byClient map[command.Client]*watch
	// byKey has only the watches that the key has not broken yet.
	byKey map[keyspace.Key]map[*watch]struct{}
	bytes int64
	log   *undo.Log
}

// New returns no watches.
func New() *Watches {
	return &Watches{byClient: map[command.Client]*watch{}, byKey: map[keyspace.Key]map[*watch]struct{}{}}
}

func (all *Watches) add(w *watch, key keyspace.Key) {
	if _, known := all.byKey[key][w]; known || w.broken {
		return
	}
	if all.byKey[key] == nil {
		all.byKey[key] = map[*watch]struct{}{}
	}
	all.byKey[key][w] = struct{}{}
	w.keys = append(w.keys, key)
	cost := command.PlaceCost + int64(len(key.Name))
	w.bytes += cost
	all.bytes += cost
}

// Touch breaks the watches on a key that has changed.
func (all *Watches) Touch(key keyspace.Key) {
	if len(all.byKey) == 0 {
		return
	}
	for w := range all.byKey[key] {
		all.spoil(w)
	}
}

// Flush breaks the watches on the keys of a database that is about to be emptied.
func (all *Watches) Flush(c *command.Call, db int) {
	for key := range all.byKey {
		if key.DB == db && c.Keys.Peek(key, c.Now) != nil {
			all.Touch(key)
		}
	}
	c.Spend(len(all.byKey))
	c.Weigh(int(all.bytes) / command.CopiedBytesPerStep)
}

// Swap breaks the watches on the names that either of two databases has.
func (all *Watches) Swap(c *command.Call, swap keyspace.Swap) {
	a, _ := c.Keys.Len(swap.A)
	b, _ := c.Keys.Len(swap.B)
	c.Weigh(len(all.byKey)*(command.ListedSteps+4*command.LookupSteps(max(a, b))) + int(all.bytes)/command.CopiedBytesPerStep)
	for key := range all.byKey {
		if swap.Has(key.DB) && (c.Keys.Stored(key) != nil || c.Keys.Stored(keyspace.Key{DB: swap.Of(key.DB), Name: key.Name}) != nil) {
			all.Touch(key)
		}
	}
}

// spoil breaks a watch, which then needs its keys no longer.
func (all *Watches) spoil(w *watch) {
	if keys := w.keys; all.log != nil && !w.broken {
		all.log.AddFunc(func() { all.mend(w, keys) }, 0)
	}
	for _, key := range w.keys {
		if delete(all.byKey[key], w); len(all.byKey[key]) == 0 {
			delete(all.byKey, key)
		}
	}
	all.bytes -= w.bytes
	*w = watch{broken: true}
}

func (all *Watches) mend(w *watch, keys []keyspace.Key) {
	w.broken = false
	for _, key := range keys {
		all.add(w, key)
	}
}

// Drop forgets a connection's watch.
func (all *Watches) Drop(who command.Client) {
	if w := all.byClient[who]; w != nil {
		all.spoil(w)
		delete(all.byClient, who)
	}
}

// DropNode forgets those of all of a node's connections.
func (all *Watches) DropNode(node uint64) {
	for who := range all.byClient {
		if who.Node == node {
			all.Drop(who)
		}
	}
}

func (all *Watches) watch(c *command.Call) {
	names := c.Args[1:]
	if !c.Watching {
		all.Drop(c.Client)
	}
	w := all.byClient[c.Client]
	if w == nil {
		w = &watch{broken: c.Watching} // The earlier WATCH never ran.
		if all.byClient[c.Client] = w; all.log != nil {
			// Only a transaction gets here, and it began by dropping its connection's watch.
			who := c.Client
			all.log.AddFunc(func() { all.spoil(w); delete(all.byClient, who) }, 0)
		}
	}
	if cost := command.ArgumentBytes(names) + command.PlaceCost*int64(len(names)); w.bytes+cost > command.MaxCommandBytes || all.bytes+cost > maxBytes {
		all.spoil(w)
		c.Out.Error("ERR too many watched keys; the next EXEC will fail")
		return
	}
	for _, name := range names {
		c.Weigh(4 * command.NewKeySteps)
		c.Find(name) // A key that has already expired must not count as a change later.
		all.add(w, c.Key(name))
	}
	c.Out.OK()
}

func (all *Watches) unwatch(c *command.Call) {
	all.Drop(c.Client)
	c.Out.OK()
}

// Unchanged reports whether the caller watches keys, of which none has changed.
func (all *Watches) Unchanged(c *command.Call) bool {
	w := all.byClient[c.Client]
	if w == nil {
		return false
	}
	for _, key := range w.keys {
		c.Keys.Find(key, c.Now) // Expiry is a change.
	}
	return !w.broken
}

// Holds reports whether a connection has a watch.
func (all *Watches) Holds(who command.Client) bool { return all.byClient[who] != nil }

// Reset forgets every watch.
func (all *Watches) Reset() { *all = *New() }

// Begin implements trial.Part.
func (all *Watches) Begin(log *undo.Log) { all.log = log }

// End implements trial.Part.
func (all *Watches) End(bool) { all.log = nil }
