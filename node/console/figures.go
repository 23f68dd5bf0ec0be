package console

import (
	"context"
	"strings"

	"raftlist/fsm/command"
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
	// atLeast and cursor are those of a stream.Progress.
	atLeast bool
	cursor  command.Position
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

func (v view) ofStream(item *keyspace.Item) figures {
	p := stream.ProgressOf(item, maxGroups)
	f := figures{Key: item.Key, role: api.Stream, ready: p.Unread, leased: p.Pending, pushed: stream.Added(item),
		cursor: p.Cursor, atLeast: p.AtLeast, hasAge: true, hasFlow: !p.AtLeast}
	if f.ready > 0 {
		f.oldestMillis, f.hasAge = v.ageOfEntry(p.Oldest.Major)
	}
	if stream.GroupCount(item) > 0 {
		f.popped = f.pushed - f.ready
	}
	return f
}

// ageOfEntry takes the first part of an id, which is a time unless the producer chose it.
func (v view) ageOfEntry(millis uint64) (age int64, isTime bool) {
	// The leader's clock gives the ids, and may be ahead of this node's.
	const firstLikelyMillis, skewMillis = 1e12, 60_000
	if millis < firstLikelyMillis || millis > uint64(v.now.Wall+skewMillis) {
		return 0, false
	}
	return max(v.now.Wall-int64(millis), 0), true
}

func (v view) item(key keyspace.Key) *keyspace.Item {
	return v.machine.Streams().Keys.Peek(key, v.now.Wall)
}

func isStream(item *keyspace.Item) bool { return item != nil && item.Value.Kind() == stream.Kind }

func (v view) figures(key keyspace.Key) figures {
	if item := v.item(key); isStream(item) {
		return v.ofStream(item)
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
