package traffic

import (
	"context"
	"strconv"

	"raftlist/cmd/internal/respclient"
)

const consumerGroup = "workers"

// streamJob never trims while the clock runs, since Redis and raftlist do that at different moments. Laps bound the stream instead.
func streamJob() Throughput {
	return Throughput{stream: true, growth: 1, steps: []step{
		{[]string{"XADD", sharedList, "*", "job", element}, func(reply *respclient.Reply, _ string) bool { return reply.Kind == respclient.Bulk }},
		{[]string{"XREADGROUP", "GROUP", consumerGroup, ownList, "COUNT", "1", "STREAMS", sharedList, ">"}, isDelivery},
		{[]string{"XACK", sharedList, consumerGroup, receipt}, isOne},
	}}
}

// isDelivery accepts one stream with one entry, which has one field.
func isDelivery(reply *respclient.Reply, payload string) bool {
	if len(reply.Items) != 1 || len(reply.Items[0].Items) != 2 {
		return false
	}
	entries := reply.Items[0].Items[1].Items
	return len(entries) == 1 && len(entries[0].Items) == 2 && len(entries[0].Items[1].Items) == 2 && IsElement(&entries[0].Items[1].Items[1], payload)
}

// renewStream leaves an empty stream with a group.
func (s *Scratch) renewStream(ctx context.Context, key string) error {
	if _, err := s.Do(ctx, "DEL", key); err != nil {
		return err
	}
	_, err := s.Do(ctx, "XGROUP", "CREATE", key, consumerGroup, "0", "MKSTREAM")
	return err
}

// entryID is as long for one entry as for another.
func entryID(n int) string { return numeral(n) + "-0" }

// streams have a group, for which every entry is pending.
func streams() Family {
	const owner = "worker"
	length := strconv.Itoa(rangeLength)
	fill := func(b *batch, d *Dataset, first, end int) {
		if first == 0 {
			b.add(status("OK"), "XGROUP", "CREATE", d.key, consumerGroup, "0", "MKSTREAM")
		}
		for n := first; n < end; n++ {
			b.add(bulk(entryID(n)), "XADD", d.key, entryID(n), "job", member(n))
		}
		b.add(array(1, ""), "XREADGROUP", "GROUP", consumerGroup, owner, "STREAMS", d.key, ">")
	}
	// from describes a reply with a row for each entry from number n on.
	from := func(d *Dataset, n int) expected { return array(min(rangeLength, d.size-n), "") }
	return Family{"stream", fill, "XLEN", []Probe{
		{"XLEN", func(b *batch, d *Dataset, _ int) { b.add(integer(d.size), "XLEN", d.key) }},
		{"XRANGE", func(b *batch, d *Dataset, n int) {
			b.add(from(d, n), "XRANGE", d.key, entryID(n), "+", "COUNT", length)
		}},
		{"XREVRANGE", func(b *batch, d *Dataset, n int) {
			b.add(array(min(rangeLength, n+1), ""), "XREVRANGE", d.key, entryID(n), "-", "COUNT", length)
		}},
		{"XREAD", func(b *batch, d *Dataset, n int) {
			b.add(array(1, ""), "XREAD", "COUNT", length, "STREAMS", d.key, entryID(n-1))
		}},
		{"XPENDING", func(b *batch, d *Dataset, _ int) {
			b.add(array(4, strconv.Itoa(d.size)), "XPENDING", d.key, consumerGroup)
		}},
		{"XPENDING range", func(b *batch, d *Dataset, n int) {
			b.add(from(d, n), "XPENDING", d.key, consumerGroup, entryID(n), "+", length, owner)
		}},
		{"XINFO GROUPS", func(b *batch, d *Dataset, _ int) { b.add(array(1, ""), "XINFO", "GROUPS", d.key) }},
		{"XREADGROUP again", func(b *batch, d *Dataset, n int) {
			b.add(array(1, ""), "XREADGROUP", "GROUP", consumerGroup, owner, "COUNT", "1", "STREAMS", d.key, entryID(n-1))
		}},
		{"XAUTOCLAIM", func(b *batch, d *Dataset, n int) {
			b.add(array(3, ""), "XAUTOCLAIM", d.key, consumerGroup, owner, "0", entryID(n), "COUNT", "1")
		}},
		// Another client may have acknowledged the same entry just before.
		{"XACK + XCLAIM", func(b *batch, d *Dataset, n int) {
			b.add(some(respclient.Integer), "XACK", d.key, consumerGroup, entryID(n))
			b.add(array(1, entryID(n)), "XCLAIM", d.key, consumerGroup, owner, "0", entryID(n), "FORCE", "JUSTID")
		}},
		{"XADD + XDEL", func(b *batch, d *Dataset, n int) { b.add(integer(1), "EVAL", addThenDelete, "1", d.key, member(n)) }},
		// Last, since it replaces the entries.
		{"XADD MAXLEN", func(b *batch, d *Dataset, n int) {
			b.add(some(respclient.Bulk), "XADD", d.key, "MAXLEN", strconv.Itoa(d.size), "*", "job", member(n))
		}},
	}}
}

// addThenDelete is a script, because ids must rise and so only the server can choose them.
const addThenDelete = `local id = redis.call('XADD', KEYS[1], '*', 'job', ARGV[1]) return redis.call('XDEL', KEYS[1], id)`
