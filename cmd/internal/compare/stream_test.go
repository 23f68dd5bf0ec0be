//go:build external

package compare

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var streamSeeds = flag.Uint64("stream-seeds", 12, "how many episodes of streams to play")

// The servers' clocks differ, so no id is left to them, and an idle time is none or hours.
var _ = register(family{
	grammar: map[string]string{
		"xadd":       "key [NOMKSTREAM] [MAXLEN integer|MAXLEN = 5|MAXLEN ~ 6|MINID entryid|MINID ~ entryid LIMIT integer|LIMIT integer|MAXLEN 9 MINID 1] newid value value {value value}",
		"xtrim":      "key <MAXLEN|MINID> [=|~] integer [LIMIT integer|MINID 1]",
		"xdel":       "key entryid {entryid}",
		"xsetid":     "key entryid {ENTRIESADDED integer|MAXDELETEDID entryid}",
		"xlen":       "key",
		"xrange":     "key <- +|idbound idbound> {COUNT integer}",
		"xrevrange":  "key <+ -|idbound idbound> {COUNT integer}",
		"xread":      "{COUNT integer|COUNT 1|BLOCK 1} [readoption] STREAMS <key readid|key key readid readid>",
		"xreadgroup": "GROUP group consumer {COUNT integer|COUNT 1|BLOCK 1|NOACK} STREAMS <key groupid|key groupid|key key groupid groupid>",
		"xack":       "key group entryid {entryid}",
		"xpending":   "key group [- + 9|idbound idbound integer|- + integer consumer|IDLE idletime - + 9|IDLE idletime idbound + 9 consumer]",
		"xclaim":     "key group consumer idletime entryid {entryid} {FORCE|JUSTID|IDLE 9000000|TIME 5|TIME -5|RETRYCOUNT integer|LASTID entryid}",
		"xautoclaim": "key group consumer idletime <-|idbound> {COUNT integer|COUNT 1|JUSTID}",
		"xgroup": "<CREATE key group groupstart MKSTREAM|CREATE key group groupstart|CREATE key group groupstart MKSTREAM ENTRIESREAD integer|SETID key group groupstart|" +
			"SETID key group idbound ENTRIESREAD integer|DESTROY key group|CREATECONSUMER key group consumer|DELCONSUMER key group consumer>",
		"xinfo": "<STREAM key|STREAM key FULL|STREAM key FULL COUNT integer|GROUPS key|GROUPS key|CONSUMERS key group>",
	},
	values: map[string]func(*rand.Rand) []string{
		"~":          oneOf("~"),
		"group":      oneOf("g", "g", "g", "g", "g\x00\r\n"),
		"consumer":   oneOf("c", "c", "d", ""),
		"idletime":   oneOf("0", "0", "0", "3600000", "-1000000"),
		"readoption": oneOf("NOACK", "GROUP"),
		"entryid":    entryID,
		"newid":      orEntryID("0-*", "1-*", "2-*", "3-*", "3-*", "3-*", "3-*", "4-*"),
		"readid":     orEntryID("0", "0", "$", "+", ">"),
		"groupid":    orEntryID(">", ">", ">", ">", ">", ">", ">", ">", "0", "0", "$", "+"),
		"groupstart": orEntryID("0", "0", "$"),
		"idbound": func(random *rand.Rand) []string {
			return []string{pick(random, []string{"", "", "("}) + orEntryID("-", "+")(random)[0]}
		},
	},
	leeway:   map[string]func(command, reply, reply) bool{"xinfo": sameStreamInfo, "xpending": samePending},
	contents: []string{"XRANGE key - +", "XINFO STREAM key FULL COUNT 0"},
})

func entryID(random *rand.Rand) []string {
	if random.IntN(25) == 0 {
		const highest = "18446744073709551615"
		return oneOf("0", "0-0", "+1", " 2-01", "1--1", "1--01", "1-", "-", "1-2-3", "1-*", "1\x00x", "3-"+highest, highest, highest+"-"+highest, "18446744073709551616")(random)
	}
	return []string{fmt.Sprint(1+random.IntN(3), pick(random, []string{"", "-0", "-1", "-2", "-3"}))}
}

// orEntryID draws an id one time in four, and otherwise one of the choices.
func orEntryID(choices ...string) func(*rand.Rand) []string {
	return func(random *rand.Rand) []string {
		if random.IntN(4) == 0 {
			return entryID(random)
		}
		return oneOf(choices...)(random)
	}
}

// sameMillis compares two times, or two idle times.
func sameMillis(a, b reply) bool {
	x, y := a.number(), b.number()
	return a.header[0] == ':' && b.header[0] == ':' && x < 0 == (y < 0) && max(x, y)-min(x, y) <= clockSlackSeconds*1000
}

// samePending compares lists of pending entries, each of which has a time as its last item but one.
func samePending(_ command, a, b reply) bool {
	return a.header == b.header && slices.EqualFunc(a.items, b.items, func(a, b reply) bool {
		at := len(a.items) - 2
		if a.header != b.header || at < 1 || !sameMillis(a.items[at], b.items[at]) {
			return false
		}
		a.items = slices.Concat(a.items[:at], b.items[at:at+1], a.items[at+1:])
		return a.String() == b.String()
	})
}

func sameStreamInfo(c command, a, b reply) bool {
	if strings.EqualFold(c[1], "stream") {
		return sameFields(a, b)
	}
	return a.header == b.header && len(a.items) > 0 && slices.EqualFunc(a.items, b.items, sameFields)
}

// laterFields are those of XINFO that Redis added after 7.2.
var laterFields = []string{"idmp-duration", "idmp-maxsize", "pids-tracked", "iids-tracked", "iids-added", "iids-duplicates", "nacked-count"}

func sameFields(redis, ours reply) bool {
	if redis.header[0] != ours.header[0] || len(redis.items) == 0 {
		return false
	}
	pairs := slices.DeleteFunc(slices.Collect(slices.Chunk(redis.items, 2)), func(pair []reply) bool { return slices.Contains(laterFields, pair[0].text()) })
	return slices.EqualFunc(pairs, slices.Collect(slices.Chunk(ours.items, 2)), func(x, y []reply) bool {
		return x[0].String() == y[0].String() && (x[1].String() == y[1].String() || sameField(x[0].text(), x[1], y[1]))
	})
}

func sameField(name string, a, b reply) bool {
	switch name {
	case "radix-tree-keys", "radix-tree-nodes":
		return b.header[0] == ':'
	case "idle", "inactive", "seen-time", "active-time":
		return sameMillis(a, b)
	case "pending":
		return len(a.items) > 0 && samePending(nil, a, b)
	case "groups", "consumers":
		return len(a.items) > 0 && slices.EqualFunc(a.items, b.items, sameFields)
	}
	return false
}

// TestStreamsAgainstRedis has episodes in which streams have groups and readers, as they seldom do in the general ones.
func TestStreamsAgainstRedis(t *testing.T) {
	both := startServers(t)
	plays := []func(*episode){(*episode).workOnStreams, (*episode).waitForEntries, (*episode).watchStreams}
	for seed := *firstSeed; seed < *firstSeed+*streamSeeds; seed++ {
		passed := t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			e := &episode{generator: newGenerator(seed), t: t, seed: seed, servers: both}
			e.names = slices.DeleteFunc(slices.Sorted(maps.Keys(grammar)), func(name string) bool { return name[0] != 'x' })
			e.names = append(e.names, "xadd", "xadd", "xadd", "xreadgroup", "xreadgroup", "xinfo")
			e.observer = e.connect("observer")
			e.observer.do(command{"FLUSHALL"})
			e.fillStreams()
			plays[seed%uint64(len(plays))](e)
			e.compareData()
		})
		if !passed {
			return
		}
	}
}

func (e *episode) fillStreams() {
	var commands []command
	for _, key := range keys[1:] {
		commands = append(commands, command{"XGROUP", "CREATE", key, "g", "0", "MKSTREAM"})
		for i := range e.IntN(10) {
			commands = append(commands, command{"XADD", key, fmt.Sprint(1+i/4, "-*"), "f", strconv.Itoa(i)})
		}
	}
	e.observer.do(commands...)
}

func (e *episode) workOnStreams() {
	for range 40 {
		e.observer.do(slices.DeleteFunc(e.pipeline(), func(c command) bool { return c.name() == "watch" })...)
	}
}

func (e *episode) watchStreams() {
	var commands []command
	for range 200 {
		commands = append(commands, append(command{"WATCH"}, keys...), e.command(), command{"MULTI"}, command{"EXEC"})
	}
	e.observer.do(commands...)
}

func (e *episode) waitForEntries() {
	for i := range 5 {
		e.waiters = append(e.waiters, &waiter{client: e.connect(fmt.Sprint("waiter ", i))})
	}
	// Ids only rise, so that each XADD is one that every reader of $ gets.
	clock := 10
	add := func(key string) command {
		clock++
		return command{"XADD", key, strconv.Itoa(clock), "f", "v"}
	}
	for range 30 {
		if w := pick(e.Rand, e.waiters); w.pending == nil {
			key := pick(e.Rand, keys)
			w.pending = []command{pick(e.Rand, []command{
				e.expand("XREAD BLOCK 0 STREAMS <key $|key key $ $|key +>"),
				append(e.expand("XREADGROUP GROUP group consumer BLOCK 0 [COUNT 1] [NOACK] STREAMS"), key, ">"),
			})}
			w.send(command{"PING"}, w.pending[0])
			w.receive(command{"PING"})
			e.collectServed()
		}
		if key := pick(e.Rand, keys); e.IntN(3) == 0 {
			e.observer.do(e.expand("<DEL key|RENAME key key|SET key value|XGROUP DESTROY key group|XGROUP CREATE key group $ MKSTREAM|XGROUP CREATE key group 0 MKSTREAM>"))
		} else {
			e.observer.do(command{"MULTI"}, add(key), add(key), command{"EXEC"})
		}
		e.collectServed()
		e.observer.do(e.expand("XPENDING key group"))
	}
	for e.collectServed() > 0 {
		key := pick(e.Rand, keys)
		e.observer.do(command{"DEL", key}, add(key))
	}
	// After a RENAME, Redis adds a blocked reader to the new group at once, and raftlist when it is served.
	e.observer.do(command{"FLUSHALL"})
}
