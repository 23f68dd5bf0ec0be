package workload

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"raftlist/transport/pause"
)

// unpredictablePause is long, since every node takes some milliseconds to reach a script's limit.
const unpredictablePause = 200 * time.Millisecond

const costlyOneIn = 8

// unpredictableCall is a call whose result no model can predict, and on which replicas might
// disagree. It leaves that result in the data, where the digests show a difference.
type unpredictableCall struct {
	name string
	request
	// failure is part of the error that it must get. If empty, it must get none.
	failure string
	// costly ones are sent less often, since every restart replays them.
	costly bool
	// since is the cluster version that it needs.
	since int
}

// unpredictableCalls returns them all. The mark keeps one round's members apart from another's.
func unpredictableCalls(mark string) []unpredictableCall {
	script := func(body string) request {
		return command("EVAL", "local function keep(v) return redis.call('RPUSH', KEYS[1], v) end "+body,
			"3", "hazard:results", "hazard:set", "hazard:progress", mark)
	}
	const (
		table    = "local t = {} for i = 1, 12 do t[ARGV[1] .. i] = i end t[ARGV[1] .. 3] = nil t.z = {b = 1, a = 0.1} "
		progress = "redis.call('INCR', KEYS[3]) "
	)
	return []unpredictableCall{
		{name: "SPOP", commands: [][]string{{"MULTI"},
			{"SADD", "hazard:set", mark + "a", mark + "b", mark + "c", mark + "d"}, {"SPOP", "hazard:set"}, {"SPOP", "hazard:set", "2"}, {"EXEC"}}},
		{name: "SPOP and SMEMBERS in a script", request: script("redis.call('SADD', KEYS[2], ARGV[1] .. 'x', ARGV[1] .. 'y') " +
			"keep(redis.call('SPOP', KEYS[2])) return keep(redis.sha1hex(table.concat(redis.call('SMEMBERS', KEYS[2]))))")},
		{name: "random members in a script", since: streamsVersion, request: script(
			"for i = 1, 5 do redis.call('SADD', KEYS[2], ARGV[1] .. i) end " +
				"keep(redis.call('SRANDMEMBER', KEYS[2])) keep(table.concat(redis.call('SRANDMEMBER', KEYS[2], -4))) " +
				"keep(table.concat(redis.call('SRANDMEMBER', KEYS[2], 3))) return redis.call('SPOP', KEYS[2], 5)")},
		{name: "random fields and ranks in a script", since: streamsVersion, request: script(
			"local h, z = KEYS[2] .. ':h', KEYS[2] .. ':z' " +
				"for i = 1, 9 do redis.call('HSET', h, ARGV[1] .. i, i) redis.call('ZADD', z, i % 3, ARGV[1] .. i) end " +
				"for _, n in ipairs({3, -4}) do keep(table.concat(redis.call('HRANDFIELD', h, n)) .. table.concat(redis.call('ZRANDMEMBER', z, n))) end " +
				"return redis.call('DEL', h, z)")},
		{name: "RANDOMKEY in a script", since: streamsVersion, request: script(progress + "return keep(redis.call('RANDOMKEY'))")},
		{name: "stream ids and idle times", since: streamsVersion, request: script(
			"local s = KEYS[2] .. ':x' redis.pcall('XGROUP', 'CREATE', s, 'g', '0', 'MKSTREAM') " +
				"for i = 1, 30 do redis.call('XADD', s, 'MAXLEN', '~', 150, '*', 'v', ARGV[1]) end " +
				"redis.call('XREADGROUP', 'GROUP', 'g', 'c', 'COUNT', 1, 'STREAMS', s, '>') " +
				"keep(redis.call('XLEN', s)) return keep(cjson.encode(redis.call('XPENDING', s, 'g', '-', '+', 1)))")},
		{name: "math.random", request: script("keep(math.random()) math.randomseed(7) return keep(math.random(1000000))")},
		{name: "TIME", request: script("local now = redis.call('TIME') return keep(now[1] .. '.' .. now[2])")},
		{name: "pairs", request: script(table + "t[{}] = 'table' t[keep] = 'function' local s = '' for _, v in pairs(t) do s = s .. tostring(v) .. ' ' end return keep(s)")},
		{name: "cjson", request: script(table + "return keep(cjson.encode(cjson.decode(cjson.encode(t))))")},
		{name: "tostring", request: script("local _, e = pcall(function() return {} .. keep end) return keep(tostring({}) .. tostring(keep) .. tostring(e))")},
		{name: "the limit on depth", failure: "limit on nested", costly: true,
			request: script("local function dive(n) if n % 50 == 0 then " + progress + "end return 1 + dive(n + 1) end pcall(dive, 0)")},
		{name: "the limit on memory", failure: " MiB ", request: script(progress + "pcall(string.rep, 'xxxx', 2^30) " + progress)},
		// Comparing a long string with itself is charged by its length, and takes no time.
		{name: "the limit on steps", failure: "steps",
			request: script("local a = string.rep('x', 2^22) while a == a do " + progress + "end")},
	}
}

// unpredictableLog notes whether the calls ran as meant. One that fails early would store nothing.
type unpredictableLog struct {
	withinLimits bool // leaves out those that are meant to fail
	version      *clusterVersion

	mu    sync.Mutex
	wrong []string
}

func (l *unpredictableLog) unpredictable(mark string) []unpredictableCall {
	return slices.DeleteFunc(unpredictableCalls(mark), func(h unpredictableCall) bool {
		return l.withinLimits && h.failure != "" || !l.version.atLeast(h.since)
	})
}

func (l *unpredictableLog) note(h unpredictableCall, r result) {
	if r.Ending != OK {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if r.failed() != (h.failure != "") || !strings.Contains(r.reply.String(), h.failure) {
		l.wrong = append(l.wrong, fmt.Sprintf("%s through node%d got %s", h.name, r.Node+1, r.reply))
	}
}

func (l *unpredictableLog) send(ctx context.Context, c *client, random *rand.Rand) {
	defer c.close()
	for pause.For(ctx, jitter(random, unpredictablePause)) {
		all := l.unpredictable(strconv.FormatUint(random.Uint64(), 36))
		if h := all[random.IntN(len(all))]; !h.costly || random.IntN(costlyOneIn) == 0 {
			l.note(h, c.do(ctx, h.request))
		}
	}
}

// finish sends each call once more, now that the nodes differ in what they have restarted from.
func (l *unpredictableLog) finish(ctx context.Context, c *client) (Check, error) {
	defer c.close()
	for _, h := range l.unpredictable("last") {
		results, err := c.retry(ctx, h.request)
		if err != nil {
			return Check{}, err
		}
		l.note(h, results[0])
	}
	return Check{"unpredictable calls ran", "random picks, times and scripts that exceed a limit left their results in the data, for the nodes to agree on", l.wrong}, nil
}
