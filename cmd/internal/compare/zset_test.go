//go:build external

package compare

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var sortedSetSeeds = flag.Uint64("zset-seeds", 24, "how many episodes of sorted sets to play")

const zrangeOptions = "{WITHSCORES|LIMIT integer integer|LIMIT 0 2|LIMIT 1 -1}"

var _ = register(family{
	grammar: map[string]string{
		"zadd":             "key [NX|XX|GT|LT|CH|INCR|XX GT CH|LT INCR|NX INCR|NX XX|GT LT|GT NX] score zmember {score zmember|1 zmember 2 zmember}",
		"zincrby":          "key score zmember",
		"zrem":             "key zmember {zmember}",
		"zremrangebyrank":  "key integer integer",
		"zremrangebyscore": "key scorebound scorebound",
		"zpopmin":          "key [integer]",
		"bzpopmin":         "key {key} briefwait",
		"zcard":            "key",
		"zcount":           "key scorebound scorebound",
		"zscore":           "key zmember",
		"zrank":            "key zmember [WITHSCORE]",
		"zrange":           "key <integer integer|0 -1|scorebound scorebound BYSCORE> [REV] {WITHSCORES|LIMIT integer integer|LIMIT 1 -1|REV|BYSCORE}",
		"zrevrange":        "key integer integer [WITHSCORES|WITHSCORES|REV|LIMIT 1 -1|LIMIT 0 1]",
		"zrangebyscore":    "key <scorebound scorebound|-INF +INF> " + zrangeOptions,
		"zrevrangebyscore": "key <scorebound scorebound|+INF -INF> " + zrangeOptions,
		"zscan":            "key 0 {MATCH pattern|COUNT integer|COUNT 5|NOVALUES|TYPE ZSET}",
	},
	values: map[string]func(*rand.Rand) []string{
		"zmember":    oneOf("a", "a", "b", "b", "c", "ab", "d", "e", "", "7", "\x00\r\n\xff"),
		"score":      score,
		"scorebound": scoreBound,
		"namebound":  oneOf("-", "-", "+", "+", "[a", "(a", "[b", "(c", "[ab", "[", "(", "[\xff", "(7", "a", "", "-a", "+\x00a"),
		// Under this name BZPOPMIN is left out of the endless waits, which end with a push to a list.
		"briefwait": values["timeout"],
	},
	leeway:   map[string]func(command, reply, reply) bool{"zscan": sameScoreScan},
	contents: []string{"ZRANGE key 0 -1 WITHSCORES"},
})

func score(random *rand.Rand) []string {
	switch random.IntN(8) {
	case 0:
		return float(random)
	case 1:
		return oneOf("inf", "-inf", "+INF", "1e308", "1e309", "5e-324", "1e-400", "0e999", "0x1e", "0x0p9", "0x1_0", "1_0", " 1", "1\x00", "+-1", "+nan", "infi")(random)
	}
	return oneOf("0", "1", "1", "2", "3", "-1", "1.5", "0.1", "1700000000.123456")(random)
}

func scoreBound(random *rand.Rand) []string {
	return []string{pick(random, []string{"", "", "("}) + pick(random, append(score(random), score(random)[0], "-inf", "+inf"))}
}

// sameScoreScan compares the pairs, in any order, of a scan from the start.
func sameScoreScan(c command, a, b reply) bool {
	if len(a.items) != 2 || len(b.items) != 2 {
		return false
	}
	pairs := func(r reply) (all []string) {
		for pair := range slices.Chunk(r.items[1].items, 2) {
			all = append(all, reply{items: pair}.String())
		}
		slices.Sort(all)
		return all
	}
	return c[2] != "0" || a.items[0].text() == b.items[0].text() && slices.Equal(pairs(a), pairs(b))
}

// TestSortedSetsAgainstRedis has episodes for what the general ones cannot reach, or only rarely.
func TestSortedSetsAgainstRedis(t *testing.T) {
	both := startServers(t)
	plays := []func(*episode){(*episode).spellScores, (*episode).rangeByName, (*episode).waitForMembers, (*episode).watchSortedSets}
	for seed := *firstSeed; seed < *firstSeed+*sortedSetSeeds; seed++ {
		passed := t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			e := &episode{generator: newGenerator(seed), t: t, seed: seed, servers: both}
			e.names = slices.DeleteFunc(slices.Sorted(maps.Keys(grammar)), func(name string) bool { return !strings.Contains(name, "z") })
			e.names = append(e.names, "zadd", "zadd", "zadd", "zadd")
			e.observer = e.connect("observer")
			e.observer.do(command{"FLUSHALL"})
			plays[seed%uint64(len(plays))](e)
			e.compareData()
		})
		if !passed {
			return
		}
	}
}

func (e *episode) spellScores() {
	var commands []command
	for i := range 2000 {
		x := pick(e.Rand, []float64{
			math.Float64frombits(e.Uint64()), math.Float64frombits(e.Uint64N(1 << 53)), math.Ldexp(1, e.IntN(2098)-1074),
			1.7e9 + e.Float64()*1e8, float64(e.IntN(2000)-1000) * math.Pow10(e.IntN(60)-30), e.Float64() * math.Pow10(e.IntN(40)-15),
		})
		if !math.IsNaN(x) {
			commands = append(commands, command{"ZADD", keys[0], strconv.FormatFloat(x, 'g', -1, 64), strconv.Itoa(i)})
		}
	}
	for i := 0; i < 2000; i += 10 {
		commands = append(commands, command{"ZRANGE", keys[0], strconv.Itoa(i), strconv.Itoa(i + 9), "WITHSCORES"}, command{"ZRANK", keys[0], strconv.Itoa(i)})
	}
	e.observer.do(commands...)
}

// rangeByName keeps all scores equal. Otherwise Redis leaves the result of BYLEX undefined.
func (e *episode) rangeByName() {
	var commands []command
	for range 40 {
		commands = append(commands, e.expand("ZADD key 5 zmember 5 zmember"))
		for range 5 {
			commands = append(commands, e.damage(e.expand("ZRANGE key namebound namebound BYLEX [REV] [LIMIT integer integer|LIMIT 1 2|WITHSCORES|BYSCORE]")))
		}
	}
	e.observer.do(commands...)
}

func (e *episode) waitForMembers() {
	e.serveSortedSetWaiters("<BZPOPMIN|BZPOPMIN|BLPOP> key [key] 0", "<ZADD key 1 zmember 2 zmember|ZINCRBY key 1 zmember|RPUSH key value|RENAME key key|DEL key|DEL key>")
}

// serveSortedSetWaiters alternates waits and writes of two forms.
func (e *episode) serveSortedSetWaiters(wait, write string) {
	for i := range 4 {
		e.waiters = append(e.waiters, &waiter{client: e.connect(fmt.Sprint("waiter ", i))})
	}
	for range 30 {
		if w := pick(e.Rand, e.waiters); w.pending == nil {
			w.pending = []command{e.expand(wait)}
			w.send(command{"PING"}, w.pending[0])
			w.receive(command{"PING"})
			e.collectServed()
		}
		e.observer.do(e.expand(write))
		e.collectServed()
	}
	for e.collectServed() > 0 {
		key := pick(e.Rand, keys)
		e.observer.do(command{"DEL", key}, command{"ZADD", key, "1", "last"}, command{"DEL", key}, command{"RPUSH", key, "last"})
	}
}

func (e *episode) watchSortedSets() {
	var commands []command
	for range 200 {
		commands = append(commands, append(command{"WATCH"}, keys...), e.command(), command{"MULTI"}, command{"EXEC"})
	}
	e.observer.do(commands...)
}
