package traffic

import (
	"crypto/sha1"
	"fmt"
	"strconv"

	"raftlist/cmd/internal/respclient"
)

// rangeLength is how many members a range asks for.
const rangeLength = 10

// numeral is as long in a small key as in a large one, so that only their sizes differ.
func numeral(n int) string { return strconv.Itoa(100_000_000 + n) }

// member is not a bare number, which Redis would store in a form of its own.
func member(n int) string { return "m" + numeral(n) }

// spanning builds one command with arguments for each member from first up to end.
func spanning(name, key string, first, end int, each func(n int) []string) []string {
	args := []string{name, key}
	for n := first; n < end; n++ {
		args = append(args, each(n)...)
	}
	return args
}

func justMember(n int) []string { return []string{member(n)} }

// few names a second key, which has the dataset's first members.
func (d *Dataset) few() string { return d.key + ":few" }

func (d *Dataset) fewSize() int { return min(3, d.size) }

// fillWithFew adds members to the dataset's key, and makes the one with few.
func fillWithFew(name string, each func(n int) []string) func(b *batch, d *Dataset, first, end int) {
	return func(b *batch, d *Dataset, first, end int) {
		b.add(integer(end-first), spanning(name, d.key, first, end, each)...)
		if first == 0 {
			b.add(integer(d.fewSize()), spanning(name, d.few(), 0, d.fewSize(), each)...)
		}
	}
}

func TypeFamilies() []Family {
	return []Family{hashes(), sets(), sortedSets(), sortedNames(), streams(), bitfields(), scripts(), databases()}
}

func hashes() Family {
	fill := func(b *batch, d *Dataset, first, end int) {
		b.add(integer(end-first), spanning("HSET", d.key, first, end, func(n int) []string { return []string{member(n), numeral(n)} })...)
	}
	return Family{"hash", fill, "HLEN", []Probe{
		{"HSET + HDEL", func(b *batch, d *Dataset, n int) {
			field := member(n) + member(d.next())
			b.add(integer(1), "HSET", d.key, field, "1")
			b.add(integer(1), "HDEL", d.key, field)
		}},
		{"HGET", func(b *batch, d *Dataset, n int) { b.add(bulk(numeral(n)), "HGET", d.key, member(n)) }},
		{"HSTRLEN", func(b *batch, d *Dataset, n int) { b.add(integer(len(numeral(n))), "HSTRLEN", d.key, member(n)) }},
		{"HRANDFIELD", func(b *batch, d *Dataset, _ int) { b.add(some(respclient.Bulk), "HRANDFIELD", d.key) }},
		{"MEMORY USAGE", func(b *batch, d *Dataset, _ int) { b.add(some(respclient.Integer), "MEMORY", "USAGE", d.key) }},
		{"MOVE and back", func(b *batch, d *Dataset, _ int) {
			b.add(status("OK"), "MULTI")
			for _, db := range []string{"1", "0"} {
				b.add(status("QUEUED"), "MOVE", d.key, db)
				b.add(status("QUEUED"), "SELECT", db)
			}
			b.add(array(4, "1"), "EXEC")
		}},
	}}
}

func sets() Family {
	return Family{"set", fillWithFew("SADD", justMember), "SCARD", []Probe{
		{"SADD + SREM", func(b *batch, d *Dataset, n int) {
			added := member(n) + member(d.next())
			b.add(integer(1), "SADD", d.key, added)
			b.add(integer(1), "SREM", d.key, added)
		}},
		{"SISMEMBER", func(b *batch, d *Dataset, n int) { b.add(integer(1), "SISMEMBER", d.key, member(n)) }},
		{"SMISMEMBER", func(b *batch, d *Dataset, n int) { b.add(array(2, "1"), "SMISMEMBER", d.key, member(n), member(n/2)) }},
		{"SRANDMEMBER", func(b *batch, d *Dataset, _ int) { b.add(some(respclient.Bulk), "SRANDMEMBER", d.key) }},
		// Another client may be moving the same member.
		{"SMOVE and back", func(b *batch, d *Dataset, n int) {
			b.add(some(respclient.Integer), "SMOVE", d.key, d.key+":moved", member(n))
			b.add(some(respclient.Integer), "SMOVE", d.key+":moved", d.key, member(n))
		}},
		{"SINTER", func(b *batch, d *Dataset, _ int) { b.add(array(d.fewSize(), ""), "SINTER", d.key, d.few()) }},
		{"SINTERSTORE", func(b *batch, d *Dataset, _ int) {
			b.add(integer(d.fewSize()), "SINTERSTORE", d.key+":out", d.key, d.few())
		}},
		{"SINTERCARD LIMIT", func(b *batch, d *Dataset, _ int) {
			b.add(integer(min(rangeLength, d.size)), "SINTERCARD", "2", d.key, d.key, "LIMIT", strconv.Itoa(rangeLength))
		}},
		{"SDIFF", func(b *batch, d *Dataset, _ int) { b.add(array(0, ""), "SDIFF", d.few(), d.key) }},
	}}
}

func sortedSets() Family {
	fill := fillWithFew("ZADD", func(n int) []string { return []string{numeral(n), member(n)} })
	// As in a schedule, new scores lie a random way ahead.
	schedule := func(b *batch, d *Dataset, n int) {
		now := d.next()
		b.add(integer(1), "ZADD", d.key, numeral(now+n), member(now))
	}
	return Family{"zset", fill, "ZCARD", []Probe{
		{"ZADD + ZREM", func(b *batch, d *Dataset, n int) {
			added := member(d.next())
			b.add(integer(1), "ZADD", d.key, numeral(n), added)
			b.add(integer(1), "ZREM", d.key, added)
		}},
		{"ZSCORE", func(b *batch, d *Dataset, n int) { b.add(bulk(numeral(n)), "ZSCORE", d.key, member(n)) }},
		{"ZRANK", func(b *batch, d *Dataset, n int) { b.add(integer(n), "ZRANK", d.key, member(n)) }},
		{"ZRANGEBYSCORE LIMIT", func(b *batch, d *Dataset, n int) {
			b.add(array(min(rangeLength, d.size-n), member(n)), "ZRANGEBYSCORE", d.key, numeral(n), "+inf", "LIMIT", "0", strconv.Itoa(rangeLength))
		}},
		{"ZMSCORE", func(b *batch, d *Dataset, n int) {
			b.add(array(2, numeral(n)), "ZMSCORE", d.key, member(n), member(n/2))
		}},
		{"ZREVRANK", func(b *batch, d *Dataset, n int) { b.add(integer(d.size-1-n), "ZREVRANK", d.key, member(n)) }},
		{"ZRANDMEMBER", func(b *batch, d *Dataset, _ int) { b.add(some(respclient.Bulk), "ZRANDMEMBER", d.key) }},
		{"ZRANGESTORE LIMIT", func(b *batch, d *Dataset, n int) {
			b.add(integer(min(rangeLength, d.size-n)), "ZRANGESTORE", d.key+":out", d.key, numeral(n), "+inf", "BYSCORE", "LIMIT", "0", strconv.Itoa(rangeLength))
		}},
		{"ZINTER", func(b *batch, d *Dataset, _ int) { b.add(array(d.fewSize(), member(0)), "ZINTER", "2", d.key, d.few()) }},
		{"ZDIFF", func(b *batch, d *Dataset, _ int) { b.add(array(0, ""), "ZDIFF", "2", d.few(), d.key) }},
		// Last, since they replace the members.
		{"ZADD + ZPOPMAX", func(b *batch, d *Dataset, n int) {
			schedule(b, d, n)
			b.add(array(2, ""), "ZPOPMAX", d.key)
		}},
		{"ZADD + ZPOPMIN", func(b *batch, d *Dataset, n int) {
			schedule(b, d, n)
			b.add(array(2, ""), "ZPOPMIN", d.key)
		}},
		{"ZADD + ZMPOP", func(b *batch, d *Dataset, n int) {
			schedule(b, d, n)
			b.add(array(2, d.key), "ZMPOP", "1", d.key, "MIN")
		}},
	}}
}

// sortedNames are sorted sets whose scores are all equal.
func sortedNames() Family {
	fill := func(b *batch, d *Dataset, first, end int) {
		b.add(integer(end-first), spanning("ZADD", d.key, first, end, func(n int) []string { return []string{"0", member(n)} })...)
	}
	return Family{"lex", fill, "ZCARD", []Probe{
		{"ZLEXCOUNT", func(b *batch, d *Dataset, n int) { b.add(integer(d.size-n), "ZLEXCOUNT", d.key, "["+member(n), "+") }},
		{"ZRANGEBYLEX LIMIT", func(b *batch, d *Dataset, n int) {
			b.add(array(min(rangeLength, d.size-n), member(n)), "ZRANGEBYLEX", d.key, "["+member(n), "+", "LIMIT", "0", strconv.Itoa(rangeLength))
		}},
	}}
}

// databases have a key for each member.
func databases() Family {
	enter := func(b *batch, d *Dataset) { b.add(status("OK"), "SELECT", strconv.Itoa(d.DB)) }
	fill := func(b *batch, d *Dataset, first, end int) {
		enter(b, d)
		PlainKeys().fill(b, d, first, end)
	}
	return Family{"keys", fill, "", []Probe{
		{"SELECT + RANDOMKEY", func(b *batch, d *Dataset, _ int) {
			enter(b, d)
			b.add(some(respclient.Bulk), "RANDOMKEY")
		}},
		{"SWAPDB and back", func(b *batch, d *Dataset, _ int) {
			for range 2 {
				b.add(status("OK"), "SWAPDB", strconv.Itoa(d.DB), "15")
			}
		}},
	}}
}

func bitfields() Family {
	value := func(n int) string { return strconv.Itoa(n % 251) }
	set := func(n int) []string { return []string{"SET", "u8", "#" + strconv.Itoa(n), value(n)} }
	fill := func(b *batch, d *Dataset, first, end int) {
		b.add(array(end-first, "0"), spanning("BITFIELD", d.key, first, end, set)...)
	}
	return Family{"bitfield", fill, "STRLEN", []Probe{
		// Redis does not log a write that changes nothing, so this one changes the counter and changes it back.
		{"BITFIELD", func(b *batch, d *Dataset, n int) {
			at := "#" + strconv.Itoa(n)
			b.add(array(2, value(n)), "BITFIELD", d.key, "SET", "u8", at, "255", "SET", "u8", at, value(n))
		}},
	}}
}

func scripts() Family {
	const source = `local v = redis.call('HGET', KEYS[1], ARGV[1]) redis.call('HSET', KEYS[1], ARGV[1], v) return v`
	sha := fmt.Sprintf("%x", sha1.Sum([]byte(source)))
	fill := func(b *batch, d *Dataset, first, end int) {
		b.add(bulk(sha), "SCRIPT", "LOAD", source)
		hashes().fill(b, d, first, end)
	}
	return Family{"script", fill, "HLEN", []Probe{
		{"EVALSHA", func(b *batch, d *Dataset, n int) { b.add(bulk(numeral(n)), "EVALSHA", sha, "1", d.key, member(n)) }},
	}}
}

// IndexedLists have short elements that tell their place.
func IndexedLists() Family {
	fill := func(b *batch, d *Dataset, first, end int) {
		b.add(integer(end), spanning("RPUSH", d.key, first, end, justMember)...)
	}
	return Family{"list", fill, "LLEN", []Probe{
		{"LINDEX", func(b *batch, d *Dataset, n int) { b.add(bulk(member(n)), "LINDEX", d.key, strconv.Itoa(n)) }},
		{"LSET", func(b *batch, d *Dataset, n int) { b.add(status("OK"), "LSET", d.key, strconv.Itoa(n), member(n)) }},
		{"LRANGE", func(b *batch, d *Dataset, n int) {
			b.add(array(min(rangeLength, d.size-n), member(n)), "LRANGE", d.key, strconv.Itoa(n), strconv.Itoa(n+rangeLength-1))
		}},
		// Last, since it moves the elements.
		{"RPUSH + LPOP", func(b *batch, d *Dataset, n int) {
			b.add(some(respclient.Integer), "RPUSH", d.key, member(n))
			b.add(some(respclient.Bulk), "LPOP", d.key)
		}},
	}}
}

// backlogs are one list of whole payloads.
// ShortLists have a thousand elements each, which is too few for a node to move them to its disk.
func ShortLists() Family {
	const length = 1000
	fill := func(b *batch, d *Dataset, first, end int) {
		payload := []string{d.payload}
		for n := first; n < end; n += length {
			last := min(n+length, end)
			b.add(integer(last-n), spanning("RPUSH", d.keyOf(n/length), n, last, func(int) []string { return payload })...)
		}
	}
	return Family{"short", fill, "", []Probe{
		{"RPUSH + LPOP", func(b *batch, d *Dataset, n int) { pushThenPop(b, d.keyOf(n/length), d.payload) }},
	}}
}

func pushThenPop(b *batch, list, payload string) {
	b.add(some(respclient.Integer), "RPUSH", list, payload)
	b.add(bulk(payload), "LPOP", list)
}

func ManyLists() Family {
	fill := func(b *batch, d *Dataset, first, end int) {
		for n := first; n < end; n++ {
			b.add(integer(1), "RPUSH", d.keyOf(n), d.payload)
		}
	}
	return Family{"lists", fill, "", []Probe{
		{"RPUSH + LPOP", func(b *batch, d *Dataset, n int) { pushThenPop(b, d.keyOf(n), d.payload) }},
	}}
}

// PlainKeys are strings, with the commands that need no other type.
func PlainKeys() Family {
	fill := func(b *batch, d *Dataset, first, end int) {
		for n := first; n < end; n++ {
			b.add(status("OK"), "SET", d.keyOf(n), d.payload)
		}
	}
	return Family{"string", fill, "", []Probe{
		{"SET", func(b *batch, d *Dataset, n int) { fill(b, d, n, n+1) }},
		{"GET", func(b *batch, d *Dataset, n int) { b.add(bulk(d.payload), "GET", d.keyOf(n)) }},
		{"INCR", func(b *batch, d *Dataset, _ int) { b.add(some(respclient.Integer), "INCR", d.key) }},
		{"EXISTS", func(b *batch, d *Dataset, n int) { b.add(integer(1), "EXISTS", d.keyOf(n)) }},
		{"PEXPIRE", func(b *batch, d *Dataset, n int) { b.add(integer(1), "PEXPIRE", d.keyOf(n), OutlastsTheRun) }},
		{"PING", func(b *batch, _ *Dataset, _ int) { b.add(status("PONG"), "PING") }},
		{"PUBLISH to nobody", func(b *batch, d *Dataset, _ int) { b.add(integer(0), "PUBLISH", d.key, d.payload) }},
		{"MULTI of GET + SET", func(b *batch, d *Dataset, n int) {
			b.add(status("OK"), "MULTI")
			b.add(status("QUEUED"), "GET", d.keyOf(n))
			b.add(status("QUEUED"), "SET", d.keyOf(n), d.payload)
			b.add(array(2, d.payload), "EXEC")
		}},
	}}
}

// OutlastsTheRun is a time to live, in milliseconds.
const OutlastsTheRun = "86400000"
