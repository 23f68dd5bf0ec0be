package fsm

import (
	"raftlist/fsm/keyspace"
	"raftlist/fsm/undo"
)

var watchCommands = []*Command{
	{Name: "watch", Arity: -2, Flags: Fast, Keys: Keys{First: 1, Last: -1, Step: 1}, Group: "transactions", run: watchKeys,
		Syntax: "key [key ...]", Summary: "Makes the next EXEC fail if one of the keys changes first, through any node."},
	{Name: "unwatch", Arity: 1, Flags: Fast, Group: "transactions", run: unwatchKeys,
		Summary: "Forgets the watched keys."},
}

// watch is one connection's watched keys.
type watch struct {
	keys  []keyspace.Key
	bytes int64
	// broken says that one of the keys has changed.
	broken bool
}

// watches are replicated so that EXEC fails exactly when it would on one server,
// also for a key that was created and deleted again. No result depends on their order.
type watches struct {
	byClient map[client]*watch
	// byKey has only the watches that the key has not broken yet.
	byKey map[keyspace.Key]map[*watch]struct{}
	bytes int64
	log   *undo.Log
}

func newWatches() watches {
	return watches{byClient: map[client]*watch{}, byKey: map[keyspace.Key]map[*watch]struct{}{}}
}

func (all *watches) add(w *watch, key keyspace.Key) {
	if _, known := all.byKey[key][w]; known || w.broken {
		return
	}
	if all.byKey[key] == nil {
		all.byKey[key] = map[*watch]struct{}{}
	}
	all.byKey[key][w] = struct{}{}
	w.keys = append(w.keys, key)
	cost := placeCost + int64(len(key.Name))
	w.bytes += cost
	all.bytes += cost
}

func (all *watches) touch(key keyspace.Key) {
	if len(all.byKey) == 0 {
		return
	}
	for w := range all.byKey[key] {
		all.spoil(w)
	}
}

func (all *watches) touchIf(changed func(keyspace.Key) bool) {
	for key := range all.byKey {
		if changed(key) {
			all.touch(key)
		}
	}
}

// spoil breaks a watch, which then needs its keys no longer.
func (all *watches) spoil(w *watch) {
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

func (all *watches) mend(w *watch, keys []keyspace.Key) {
	w.broken = false
	for _, key := range keys {
		all.add(w, key)
	}
}

func (all *watches) drop(who client) {
	if w := all.byClient[who]; w != nil {
		all.spoil(w)
		delete(all.byClient, who)
	}
}

func (all *watches) dropNode(node uint64) {
	for who := range all.byClient {
		if who.node == node {
			all.drop(who)
		}
	}
}

func watchKeys(c *call) {
	all, names := &c.machine.watches, c.args[1:]
	if !c.watching {
		all.drop(c.client)
	}
	w := all.byClient[c.client]
	if w == nil {
		w = &watch{broken: c.watching} // The earlier WATCH never ran.
		if all.byClient[c.client] = w; all.log != nil {
			// Only a transaction gets here, and it began by dropping its connection's watch.
			who := c.client
			all.log.AddFunc(func() { all.spoil(w); delete(all.byClient, who) }, 0)
		}
	}
	if cost := argumentBytes(names) + placeCost*int64(len(names)); w.bytes+cost > MaxCommandBytes || all.bytes+cost > maxWatchBytes {
		all.spoil(w)
		c.out.Error("ERR too many watched keys; the next EXEC will fail")
		return
	}
	for _, name := range names {
		c.weigh(4 * newKeySteps)
		c.find(name) // A key that has already expired must not count as a change later.
		all.add(w, c.key(name))
	}
	c.out.OK()
}

func unwatchKeys(c *call) {
	c.machine.watches.drop(c.client)
	c.out.OK()
}

func (c *call) watchesUnchanged() bool {
	w := c.machine.watches.byClient[c.client]
	if w == nil {
		return false
	}
	for _, key := range w.keys {
		c.keys.Find(key, c.now) // Expiry is a change.
	}
	return !w.broken
}
