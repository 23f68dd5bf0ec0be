package queue

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list"
	"raftlist/fsm/types/list/deque"
)

// deadList is a queue's dead-letter list at one moment. Other queues may share it.
type deadList struct {
	keyspace.Key
	queue string
	// item is nil if there is no such list.
	item  *keyspace.Item
	state *queueState
	// sole says that the policies send no other queue's letters here.
	sole    bool
	drained *drained
}

func (v View) deadList(key keyspace.Key, policy *queuePolicy) deadList {
	d := deadList{Key: keyspace.Key{DB: key.DB, Name: policy.DeadLetterOf(key.Name)}, queue: key.Name, drained: v.drained}
	if d.item = v.list(d.Key); d.item != nil {
		d.state, d.sole = v.store.find(d.Key), v.policies.byDB[key.DB].IsSoleUser(key.Name, d.Name)
	}
	return d
}

// count tells the queue's own letters from those that may be anybody's.
func (d *deadList) count() (own, unknown int) {
	own, unknown = min(d.state.Origin(d.queue).letters, d.item.Len()), max(d.item.Len()-d.state.KnownLetters(), 0)
	if d.sole || unknown > 0 && d.Name == d.queue+deadSuffix {
		return own + unknown, 0
	}
	return own, unknown
}

// queueOf returns the queue that the element at an index came from.
func (d *deadList) queueOf(index int) (name string, known bool) {
	if l, ok := letterOf(list.Of(d.item).Tag(index)); ok {
		if name, known = d.state.OriginOf(l); l.origin() == 0 {
			name, known = strings.CutSuffix(d.Name, deadSuffix)
		}
	}
	switch {
	case known:
		return name, true
	case d.sole:
		return d.queue, true
	}
	return "", false
}

func (d *deadList) popped() int64 { return d.drained.popped(d.Key, d.item) }

// place is the handle of an element with no tag, such as one that a client pushed: where it was seen, and what it looked like.
type place struct {
	index int64
	// popped and pushed are the list's totals at that time.
	popped, pushed int64
	// reach is the distance within which no other element was equal.
	reach  int64
	digest uint64
}

const (
	placeFormat = "%d.%d.%d.%d.%x"
	// A listing looks for equal elements among so many neighbours on each side.
	neighbours, neighbourBytes = 1000, 1 << 20
)

func (p place) String() string {
	return fmt.Sprintf(placeFormat, p.index, p.popped, p.pushed, p.reach, p.digest)
}

func parsePlace(handle []byte) (p place, ok bool) {
	const longest = 5 * 20
	if len(handle) > longest {
		return p, false
	}
	_, err := fmt.Sscanf(string(handle), placeFormat, &p.index, &p.popped, &p.pushed, &p.reach, &p.digest)
	return p, err == nil && min(p.index, p.popped, p.pushed) >= 0 && p.String() == string(handle)
}

// digests hashes up to count elements, moving away from an end, until it has read about most bytes.
func digests(elements *deque.Deque, from deque.End, skip, count int, most int64) (sums []uint64, bytes int64) {
	for _, value := range elements.Walk(from, skip, count) {
		sums = append(sums, xxhash.Sum64(value))
		if bytes += deque.ElementCost + int64(len(value)); bytes >= most {
			break
		}
	}
	return sums, bytes
}

// places returns those of count elements from an index on, and the bytes that it read.
func (d *deadList) places(index, count int) (places []place, readBytes int64) {
	elements, length, popped := list.Of(d.item), d.item.Len(), d.popped()
	before, beforeBytes := digests(elements, deque.Right, length-index, neighbours, neighbourBytes)
	page, pageBytes := digests(elements, deque.Left, index, count, elements.Bytes())
	after, afterBytes := digests(elements, deque.Left, index+count, neighbours, neighbourBytes)
	slices.Reverse(before)
	all, first := slices.Concat(before, page, after), index-len(before)

	reach, latest := make([]int, len(all)), map[uint64]int{}
	for i, digest := range all {
		if reach[i] = neighbours; first > 0 {
			reach[i] = min(reach[i], i+1)
		}
		if first+len(all) < length {
			reach[i] = min(reach[i], len(all)-i)
		}
		if twin, found := latest[digest]; found {
			reach[i], reach[twin] = min(reach[i], i-twin), min(reach[twin], i-twin)
		}
		latest[digest] = i
	}
	for i, digest := range page {
		places = append(places, place{int64(index + i), popped, popped + int64(length), int64(reach[len(before)+i]), digest})
	}
	return places, beforeBytes + pageBytes + afterBytes
}

// locate finds an element that removals may have moved to the left. It finds none where it could mistake an equal one for it.
func (d *deadList) locate(p place) (index int, found bool, readBytes int64) {
	length, popped := int64(d.item.Len()), d.popped()
	removed, added := popped-p.popped, popped+length-p.pushed
	last := min(p.index, length-added-1)
	if removed < 0 || added < 0 || removed >= min(p.reach, neighbours) || last < 0 {
		return 0, false, 0
	}
	sums, readBytes := digests(list.Of(d.item), deque.Right, int(length-1-last), int(last-p.index+removed+1), 2*neighbourBytes)
	depth := slices.Index(sums, p.digest)
	return int(last) - depth, depth >= 0, readBytes
}

// jobs returns a page of the letters, and the bytes that it read.
func (d *deadList) jobs(v View, offset, count, cutBytes int) (page JobPage, readBytes int64) {
	page, readBytes = v.listJobs(d.item, offset, count, cutBytes)
	var places []place
	for i := range page.Jobs {
		job := &page.Jobs[i]
		job.Queue, job.QueueKnown = d.queueOf(offset + i)
		if l, ok := letterOf(list.Of(d.item).Tag(offset + i)); ok {
			job.Handle = string(appendReceipt(nil, v.cluster, l.id()))
			continue
		}
		if places == nil {
			var more int64
			places, more = d.places(offset, len(page.Jobs))
			readBytes += more
		}
		job.Handle = places[i].String()
	}
	return page, readBytes
}
