//go:build external

package compare

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

var algebraSeeds = flag.Uint64("algebra-seeds", 12, "how many episodes of set algebra and its kin to play")

const (
	// wholeNames are the only bounds whose result Redis defines where scores differ.
	wholeNames     = "<- +|- +|+ -|- -> [LIMIT integer integer|LIMIT 1 2|WITHSCORES]"
	weightedKeys   = "<countedkeys|1 key WEIGHTS weight|2 key key WEIGHTS weight weight|3 key key key WEIGHTS weight weight weight> "
	mergingOptions = "{AGGREGATE SUM|AGGREGATE MIN|AGGREGATE MAX}"
)

var _ = register(family{
	grammar: map[string]string{
		"hstrlen":    "key name",
		"hrandfield": "key [integer|integer WITHVALUES|100 WITHVALUES]",

		"smove":       "key key name",
		"smismember":  "key name {name}",
		"srandmember": "key [integer|100]",
		"sunion":      "key {key}",
		"sinter":      "key {key}",
		"sdiff":       "key {key}",
		"sunionstore": "key key {key}",
		"sinterstore": "key key {key}",
		"sdiffstore":  "key key {key}",
		"sintercard":  "countedkeys {LIMIT integer}",

		"zpopmax":        "key [integer]",
		"bzpopmax":       "key {key} briefwait",
		"zmpop":          "countedkeys <MIN|MAX> [COUNT integer]",
		"bzmpop":         "briefwait countedkeys <MIN|MAX> [COUNT integer]",
		"zmscore":        "key zmember {zmember}",
		"zrevrank":       "key zmember [WITHSCORE]",
		"zrandmember":    "key [integer|integer WITHSCORES|100 WITHSCORES]",
		"zlexcount":      "key <- +|+ ->",
		"zremrangebylex": "key <- +|+ ->",
		"zrangebylex":    "key " + wholeNames,
		"zrevrangebylex": "key " + wholeNames,
		"zrangestore":    "key key <integer integer|0 -1|scorebound scorebound BYSCORE|-INF +INF BYSCORE> [REV] [LIMIT integer integer|LIMIT 1 -1|WITHSCORES]",
		"zunion":         weightedKeys + mergingOptions + " [WITHSCORES]",
		"zinter":         weightedKeys + mergingOptions + " [WITHSCORES]",
		"zdiff":          "countedkeys [WITHSCORES|WITHSCORES|AGGREGATE MIN]",
		"zunionstore":    "key " + weightedKeys + mergingOptions,
		"zinterstore":    "key " + weightedKeys + mergingOptions,
		"zdiffstore":     "key countedkeys",
		"zintercard":     "countedkeys {LIMIT integer|LIMIT 1|WEIGHTS 1}",
	},
	values: map[string]func(*rand.Rand) []string{
		"weight":    oneOf("1", "2", "-1", "0", "-0", "0.1", "3.3", "1e308", "inf", "-inf"),
		"somename":  func(random *rand.Rand) []string { return []string{strconv.Itoa(random.IntN(40))} },
		"somescore": func(random *rand.Rand) []string { return []string{fmt.Sprint(random.NormFloat64())} },
	},
	leeway: map[string]func(command, reply, reply) bool{
		"sunion": sameMembers, "sinter": sameMembers, "sdiff": sameMembers,
		"srandmember": sameDraw, "hrandfield": sameDraw, "zrandmember": sameDraw,
	},
})

// sameDraw compares the members if all were asked for, and otherwise only the shape.
func sameDraw(c command, a, b reply) bool {
	if len(c) < 3 || c[2] != "100" {
		return sameShape(a, b)
	}
	if len(c) == 4 && len(a.items) > 0 && a.items[0].items == nil {
		return sameGroups(a, b, 2)
	}
	return sameGroups(a, b, 1)
}

func sameShape(a, b reply) bool {
	isText := func(r reply) bool { return r.body != "" || r.header[0] == ',' }
	if isText(a) && isText(b) {
		return a.header[0] == b.header[0]
	}
	return a.header == b.header && slices.EqualFunc(a.items, b.items, sameShape)
}

// TestCollectionsAgainstRedis keeps its keys to types that go together. In the general episodes, several keys seldom do.
func TestCollectionsAgainstRedis(t *testing.T) {
	both := startServers(t)
	plays := []func(*episode){(*episode).combineSets, (*episode).combineSortedSets, (*episode).useNameRanges, (*episode).waitAtBothEnds}
	for seed := *firstSeed; seed < *firstSeed+*algebraSeeds; seed++ {
		passed := t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			e := &episode{generator: newGenerator(seed), t: t, seed: seed, servers: both}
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

// refillAndTry alternates commands of a form with those named, each of which shows whether it breaks a watch.
func (e *episode) refillAndTry(refill string, names ...string) {
	e.names = names
	for range 10 {
		var commands []command
		for range 40 {
			commands = append(commands, e.expand(refill), e.expand(refill), e.expand("WATCH key"), e.command(), command{"MULTI"}, command{"EXEC"})
		}
		e.observer.do(commands...)
		e.compareData()
	}
}

func (e *episode) combineSets() {
	e.refillAndTry("<SADD key name name|SADD key somename somename somename somename|PEXPIREAT key 9000000000000>",
		"smove", "smismember", "srandmember", "sunion", "sinter", "sdiff", "sunionstore", "sinterstore", "sdiffstore", "sintercard", "del")
}

func (e *episode) combineSortedSets() {
	e.refillAndTry("<ZADD key score zmember|ZADD key somescore somename somescore zmember somescore zmember|SADD key zmember zmember>",
		"zunion", "zinter", "zdiff", "zunionstore", "zinterstore", "zdiffstore", "zintercard", "zrangestore", "zrandmember", "zmscore", "zrevrank", "zmpop", "zpopmax", "del")
}

func (e *episode) useNameRanges() {
	var commands []command
	for range 60 {
		commands = append(commands, e.expand("ZADD key 5 zmember 5 zmember 5 zmember"))
		for _, form := range []string{
			"<ZRANGEBYLEX|ZREVRANGEBYLEX> key namebound namebound [LIMIT integer integer|LIMIT 0 2]",
			"<ZLEXCOUNT|ZLEXCOUNT|ZREMRANGEBYLEX> key namebound namebound",
			"ZRANGESTORE key key namebound namebound BYLEX [REV] [LIMIT integer integer]",
		} {
			commands = append(commands, e.damage(e.expand(form)))
		}
	}
	e.observer.do(commands...)
}

// waitAtBothEnds has no other types. Redis 8.8 leaves a client waiting when a sorted set is stored over one.
func (e *episode) waitAtBothEnds() {
	e.serveSortedSetWaiters("<BZPOPMAX key key 0|BZPOPMIN key 0|BZMPOP 0 countedkeys MIN|BZMPOP 0 countedkeys MAX COUNT 2>",
		"<ZADD key 1 zmember 2 zmember 3 zmember|ZUNIONSTORE key countedkeys|ZRANGESTORE key key 0 -1|DEL key|DEL key>")
}
