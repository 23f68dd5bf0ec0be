package console

import (
	"maps"
	"slices"
	"sync"
	"time"

	"raftlist/fsm/keyspace"
	"raftlist/transport/web/api"
)

const (
	samplePause = 2 * time.Second
	// maxFollowed bounds the queues with a history, at 40 KB each.
	maxFollowed = 300
	// A row's rates are over rateMillis, and its trend covers trendMillis.
	rateMillis, trendMillis = 10_000, 120_000
)

// tiers are the spans of history: a sample each stepMillis, and so many samples.
var tiers = [...]struct {
	stepMillis int64
	samples    int
}{{2000, 150}, {20_000, 180}, {300_000, 288}}

// history keeps samples of the queues that rank first, and of those that were last shown.
type history struct {
	mu       sync.Mutex
	followed map[keyspace.Key]*timeline
}

type timeline struct {
	// A timeline makes room for another unless it is leading, in the order of wantedUntil.
	leading     bool
	wantedUntil int64
	samples     [len(tiers)][]api.Sample
}

func (t *timeline) add(f figures, now int64) {
	sample := api.Sample{At: now, Ready: f.ready, Leased: f.leased, Delayed: f.delayed, Dead: f.dead, OldestMillis: f.oldestMillis, Pushed: f.pushed, Popped: f.popped}
	for i, tier := range tiers {
		kept := t.samples[i]
		if len(kept) > 0 && now-kept[len(kept)-1].At < tier.stepMillis-leastRateMillis {
			continue
		}
		if len(kept) == tier.samples {
			kept = slices.Delete(kept, 0, 1)
		}
		t.samples[i] = append(kept, sample)
	}
}

// timeline returns a key's, which it begins if need be.
func (h *history) timeline(key keyspace.Key) *timeline {
	if t := h.followed[key]; t != nil {
		return t
	}
	if h.followed == nil {
		h.followed = map[keyspace.Key]*timeline{}
	}
	if len(h.followed) == maxFollowed {
		var spareKey keyspace.Key
		var spare *timeline
		for key, t := range h.followed {
			if !t.leading && (spare == nil || t.wantedUntil < spare.wantedUntil) {
				spareKey, spare = key, t
			}
		}
		delete(h.followed, spareKey)
	}
	t := &timeline{}
	h.followed[key.Clone()] = t
	return t
}

// lead replaces the queues that rank first.
func (h *history) lead(keys []keyspace.Key, now int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, t := range h.followed {
		if t.leading {
			t.leading, t.wantedUntil = false, max(t.wantedUntil, now)
		}
	}
	for _, key := range keys {
		h.timeline(key).leading = true
	}
}

// want follows a queue that is shown.
func (h *history) want(f figures, now, until int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.timeline(f.Key)
	if t.wantedUntil = max(t.wantedUntil, until); len(t.samples[0]) == 0 {
		t.add(f, now)
	}
}

func (h *history) keys() []keyspace.Key {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Collect(maps.Keys(h.followed))
}

func (h *history) record(found []figures, now int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range found {
		if t := h.followed[f.Key]; t != nil {
			t.add(f, now)
		}
	}
}

// since returns the samples of a span that ends now, as finely as they are kept, and always the latest.
func (h *history) since(key keyspace.Key, now, spanMillis int64) []api.Sample {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.followed[key]
	if t == nil {
		return nil
	}
	tier := 0
	for tier < len(tiers)-1 && tiers[tier].stepMillis*int64(tiers[tier].samples) < spanMillis {
		tier++
	}
	samples := slices.Clone(t.samples[tier])
	if finest := t.samples[0]; len(samples) > 0 && finest[len(finest)-1].At > samples[len(samples)-1].At {
		samples = append(samples, finest[len(finest)-1])
	}
	return slices.DeleteFunc(samples, func(s api.Sample) bool { return s.At < now-spanMillis })
}

// recent gives no rates until there are two samples.
func (h *history) recent(key keyspace.Key, now int64) (trend []int64, rates *api.Rates) {
	samples := h.since(key, now, trendMillis)
	for _, s := range samples {
		trend = append(trend, s.Ready)
	}
	if from := slices.IndexFunc(samples, func(s api.Sample) bool { return s.At >= now-rateMillis }); from >= 0 && from < len(samples)-1 {
		first, last := samples[from], samples[len(samples)-1]
		rates = &api.Rates{In: perSecond(first.Pushed, last.Pushed, last.At-first.At), Out: perSecond(first.Popped, last.Popped, last.At-first.At)}
	}
	return trend, rates
}
