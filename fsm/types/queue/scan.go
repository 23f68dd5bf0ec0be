package queue

import (
	"math"

	"raftlist/fsm/command"
	"raftlist/fsm/grow"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/types/scan"
)

// table visits about count of its names between two cursors, and returns the cursor to go on from.
type table func(cursor, until uint64, count int, visit func(name string, item *keyspace.Item)) (next uint64)

func keysTable(keys *keyspace.Keyspace, db int) table {
	return func(cursor, until uint64, count int, visit func(string, *keyspace.Item)) uint64 {
		return keys.ScanStoredUntil(db, cursor, until, count, func(item *keyspace.Item) { visit(item.Name, item) })
	}
}

// busyTable leaves out the lists that only ever had one element, as one for a reply does.
func (g *generation) busyTable(cursor, until uint64, count int, visit func(string, *keyspace.Item)) uint64 {
	return g.popped.ScanUntil(cursor, until, count, func(name string, popped int64) {
		if popped > 1 {
			visit(name, nil)
		}
	})
}

// stride returns the furthest cursor up to which no table has more than about count names. All tables
// have one order, so a queue that moves from one to another between two steps is not missed.
func stride(cursor uint64, count int, tables ...table) (next uint64) {
	for _, each := range tables {
		next = each(cursor, next, count, func(string, *keyspace.Item) {})
	}
	return next
}

func (h *handlers) scan(c *command.Call) {
	cursor, ok := scan.Cursor(c, c.Args[1])
	if !ok {
		return
	}
	search, problem := scan.Parse(cursor, c.Args[2:], scan.Members)
	if problem != "" {
		c.Out.Error(problem)
		return
	}
	v, matcher := h.viewOf(c), c.Matcher(search.Pattern)
	lists, states := keysTable(v.lists, c.DB), keysTable(v.store.states, c.DB)
	keys, _ := v.lists.Len(c.DB)
	queues, _ := v.store.states.Len(c.DB)
	c.Weigh(queueSteps + (min(search.Count, keys)+min(search.Count, queues))*command.ListedSteps)
	var names []string
	offer := func(name string, isQueue bool) {
		if scan.Spend(c, name); isQueue && matcher.Match(name) {
			names = grow.Append(names, name)
		}
	}
	next := stride(cursor, search.Count, lists, states)
	lists(cursor, next, math.MaxInt, func(name string, item *keyspace.Item) { offer(name, v.isList(item)) })
	states(cursor, next, math.MaxInt, func(name string, item *keyspace.Item) {
		c.Weigh(queueSteps + 4*command.LookupSteps(keys) + len(name)/command.CopiedBytesPerStep)
		q := v.state(item.Key)
		offer(name, q.Count(leased)+q.Count(delayed)+q.Count(stuck) > 0 && v.list(item.Key) == nil)
	})
	if c.MatchedAll(matcher) {
		scan.StartReply(c, next)
		c.WriteStrings(names)
	}
}

// Scan visits about count more of a database's queues, each once and with the guarantees of SCAN: the lists,
// the keys that have holds or totals, and busy lists that are empty just now. Keys of other types go to others, unless that is nil.
func (v View) Scan(db int, cursor uint64, count int, visit func(Stats), others func(*keyspace.Item)) (next uint64) {
	return v.scanKeys(db, cursor, count, func(key keyspace.Key, item *keyspace.Item) { visit(v.statsOf(key, item)) }, others)
}

// scanKeys gives each queue's list, or nil.
func (v View) scanKeys(db int, cursor uint64, count int, visit func(keyspace.Key, *keyspace.Item), others func(*keyspace.Item)) (next uint64) {
	lists, states, recent, older := keysTable(v.lists, db), keysTable(v.store.states, db), v.drained.recent[db], v.drained.older[db]
	next = stride(cursor, max(count, 1), lists, states, recent.busyTable, older.busyTable)
	lists(cursor, next, math.MaxInt, func(name string, item *keyspace.Item) {
		switch {
		case len(name) > maxSurveyedNameBytes:
		case v.isList(item):
			visit(item.Key, item)
		case others != nil && !item.Expired(v.now.Wall):
			others(item)
		}
	})
	states(cursor, next, math.MaxInt, func(name string, item *keyspace.Item) {
		if len(name) <= maxSurveyedNameBytes && v.list(item.Key) == nil {
			visit(item.Key, nil)
		}
	})
	visitDrained := func(name string, _ *keyspace.Item) {
		if key := (keyspace.Key{DB: db, Name: name}); v.list(key) == nil && v.store.find(key) == nil {
			visit(key, nil)
		}
	}
	recent.busyTable(cursor, next, math.MaxInt, visitDrained)
	older.busyTable(cursor, next, math.MaxInt, func(name string, _ *keyspace.Item) {
		if _, again := recent.popped.Get(name); !again {
			visitDrained(name, nil)
		}
	})
	return next
}

// Waited visits the queues that Scan cannot see, because they only have blocked clients or are paused by name. It looks at up to limit of each.
func (v View) Waited(limit int, visit func(Stats)) {
	unseen := func(key keyspace.Key) bool {
		return len(key.Name) <= maxSurveyedNameBytes && v.list(key) == nil && v.store.find(key) == nil && v.drained.find(key) <= 1
	}
	visited, left := map[keyspace.Key]bool{}, limit
	for key := range v.waiters.Keys {
		if left--; left < 0 {
			break
		}
		if !visited[key] && unseen(key) && v.waiters.Count(key, list.Kind) > 0 {
			visited[key] = true
			visit(v.Stats(key))
		}
	}
	left = limit
	for db := range v.policies.byDB {
		for _, policy := range v.policies.byDB[db].All {
			if !policy.Paused() {
				continue
			}
			if left--; left < 0 {
				return
			}
			name, ok := policy.OnlyKey()
			if key := (keyspace.Key{DB: db, Name: name}); ok && !visited[key] && unseen(key) {
				visit(v.Stats(key))
			}
		}
	}
}
