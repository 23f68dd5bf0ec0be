package console

import (
	"context"
	"strings"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/queue"
	"raftlist/fsm/types/stream"
	"raftlist/transport/web/api"
)

const (
	deadSuffix, archiveSuffix = ":dead", ":done"
	// A stream's figures come from so many of its groups, in the order of their names.
	maxGroups = 100
)

// figures describe a queue or a stream at one moment. api.Row says how a stream is counted.
type figures struct {
	keyspace.Key
	role                                        api.Role
	ready, leased, delayed, held, dead, waiting int64
	oldestMillis, pushed, popped                int64
	paused, full                                bool
	// hasAge and hasFlow say that oldestMillis, and the totals, are kept.
	hasAge, hasFlow bool
}

func (v view) ofQueue(s queue.Stats) figures {
	kept := v.machine.Version() >= flowSince
	f := figures{Key: s.Key, role: api.Queue, ready: int64(s.Ready), leased: int64(s.Leased), delayed: int64(s.Delayed), held: int64(s.Held),
		dead: int64(s.Dead), waiting: int64(s.Waiting), oldestMillis: s.OldestMillis, pushed: s.Pushed, popped: s.Popped,
		paused: s.Paused, full: s.MaxLength > 0 && int64(s.Ready+s.Delayed) >= s.MaxLength, hasAge: kept, hasFlow: kept}
	switch {
	case !s.Terminal:
	case strings.HasSuffix(s.Name, archiveSuffix):
		f.role = api.Archive
	default:
		f.role = api.DeadLetters
	}
	return f
}

// ofStream gives no age, which would take reading an entry.
func ofStream(item *keyspace.Item) figures {
	f := figures{Key: item.Key, role: api.Stream, pushed: stream.Added(item), hasFlow: true}
	groups := 0
	for group := range stream.Groups(item) {
		if f.leased += int64(group.Pending); group.LagKnown {
			f.ready = max(f.ready, group.Lag)
		}
		if groups++; groups == maxGroups {
			break
		}
	}
	if groups == 0 {
		f.ready = int64(item.Value.Len())
	} else {
		f.popped = f.pushed - f.ready
	}
	return f
}

func (v view) item(key keyspace.Key) *keyspace.Item {
	return v.machine.Streams().Keys.Peek(key, v.now.Wall)
}

func isStream(item *keyspace.Item) bool { return item != nil && item.Value.Kind() == stream.Kind }

func (v view) figures(key keyspace.Key) figures {
	if item := v.item(key); isStream(item) {
		return ofStream(item)
	}
	return v.ofQueue(v.queues.Stats(key))
}

func (f *figures) isBlank() bool {
	return f.ready|f.leased|f.delayed|f.held|f.dead|f.waiting|f.pushed == 0 && f.role != api.Stream && !f.paused
}

func (c *Console) read(ctx context.Context, keys []keyspace.Key) ([]figures, error) {
	found := make([]figures, len(keys))
	return found, c.look(ctx, func(v view) {
		for i, key := range keys {
			found[i] = v.figures(key)
		}
	})
}
