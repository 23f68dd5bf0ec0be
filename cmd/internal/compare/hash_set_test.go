//go:build external

package compare

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var _ = register(family{
	grammar: map[string]string{
		"hset":         "key name value {name value}",
		"hmset":        "key name value {name value}",
		"hsetnx":       "key name value",
		"hincrby":      "key name integer",
		"hincrbyfloat": "key name float",
		"hdel":         "key name {name}",
		"hget":         "key name",
		"hmget":        "key name {name}",
		"hexists":      "key name",
		"hlen":         "key",
		"hgetall":      "key",
		"hkeys":        "key",
		"hvals":        "key",
		"hscan":        "key 0 {MATCH pattern|COUNT integer|NOVALUES|NOVALUES|TYPE HASH}",

		"sadd":      "key name {name}",
		"srem":      "key name {name}",
		"spop":      "key <0|100|100|-1|100 1>",
		"sismember": "key name",
		"scard":     "key",
		"smembers":  "key",
		"sscan":     "key 0 {MATCH pattern|MATCH pattern|COUNT integer|NOVALUES}",
	},
	values: map[string]func(*rand.Rand) []string{"name": oneOf("a", "a", "b", "ab", "", "7", "-3", "07", "k\x00\xff]")},
	leeway: map[string]func(command, reply, reply) bool{
		"hgetall":  func(_ command, a, b reply) bool { return sameGroups(a, b, 2) },
		"hkeys":    sameMembers,
		"hvals":    sameMembers,
		"smembers": sameMembers,
		"spop":     sameMembers,
		"hscan":    sameMemberScan,
		"sscan":    sameMemberScan,
	},
	contents: []string{"HGETALL key", "SMEMBERS key"},
	avoid:    popsAtRandom,
})

// popsAtRandom finds an SPOP that may take part of a set, after which the servers would hold different data.
func popsAtRandom(c command) bool {
	if c.name() != "spop" || len(c) != 3 {
		return c.name() == "spop" && len(c) == 2
	}
	count, _ := strconv.Atoi(c[2])
	return count > 0 && count < 100
}

func sameMembers(_ command, a, b reply) bool { return sameGroups(a, b, 1) }

// sameGroups compares replies whose items come in groups of a size, with the groups in any order.
func sameGroups(a, b reply, size int) bool {
	groups := func(r reply) (all []string) {
		for group := range slices.Chunk(r.items, size) {
			all = append(all, reply{items: group}.String())
		}
		slices.Sort(all)
		return all
	}
	return a.header == b.header && a.body == b.body && slices.Equal(groups(a), groups(b))
}

// sameMemberScan expects both servers to finish in one step, as the values are small.
func sameMemberScan(c command, a, b reply) bool {
	if len(a.items) != 2 || len(b.items) != 2 || a.items[0].String() != b.items[0].String() {
		return false
	}
	size := 1
	if c.name() == "hscan" && !slices.ContainsFunc(c, func(arg string) bool { return strings.EqualFold(arg, "novalues") }) {
		size = 2
	}
	return c[2] != "0" || sameGroups(a.items[1], b.items[1], size)
}

func TestSmallKeysWithALongItemAreScannedInOneStep(t *testing.T) {
	e := &episode{generator: newGenerator(1), t: t, seed: 1, servers: startServers(t)}
	c := e.connect("scanner")
	for n := range 20 {
		name := strings.Repeat("long", 700) + strconv.Itoa(n)
		c.do(command{"HSET", "h", strconv.Itoa(n), name}, command{"SADD", "s", name}, command{"ZADD", "z", "1", name})
	}
	c.do(command{"HSCAN", "h", "0", "COUNT", "1"}, command{"SSCAN", "s", "0", "COUNT", "1"}, command{"ZSCAN", "z", "0", "COUNT", "1"})
}
