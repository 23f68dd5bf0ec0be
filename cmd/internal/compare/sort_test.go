//go:build external

package compare

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var _ = register(family{values: map[string]func(*rand.Rand) []string{
	"sortable": oneOf("list", "list", "set", "zset", "stored", "missing", "w:1"),
	"element":  oneOf("1", "2", "3", "10", "-1", "2.0", "1e1", "-inf", "0x3", "0", "-0"),
	"weight":   oneOf("1", "1", "2", "10", "-1.5", "inf"),
	"word":     oneOf("", "b", "B", " 1", "1e999", "nan", "\xff"),
	"lookup":   oneOf("w:*", "w:*", "h:*->f", "h:*->f", "h:*", "w:*->f", "h:*->", "h:*->f\x00", "w:\x00*", "*:1", "#", "#\x00", "nosort"),
}})

const sortOptions = "{ASC|DESC|ALPHA|LIMIT integer integer|BY lookup|GET lookup}"

// TestSort has keys of its own, also because in Redis a SORT changes how a sorted set spells its scores.
func TestSort(t *testing.T) {
	both := startServers(t)
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			e := &episode{generator: newGenerator(seed), t: t, seed: seed, servers: both}
			commands := []command{{"FLUSHALL"}}
			for range 1 + e.IntN(15) {
				element := e.expand("<element|element|element|element|element|element|element|element|element|word>")[0]
				weight := e.expand("<weight|weight|weight|weight|weight|weight|word>")[0]
				commands = append(commands, command{"RPUSH", "list", element}, command{"SADD", "set", element}, command{"ZADD", "zset", e.expand("weight")[0], element},
					pick(e.Rand, []command{{"SET", "w:" + element, weight}, {"HSET", "h:" + element, "f", weight}}))
			}
			for range 150 {
				c := e.damage(e.expand("<SORT|SORT|SORT_RO> sortable " + sortOptions + sortOptions + " [STORE STORED]"))
				if !hasOpenOrder(c) {
					commands = append(commands, c, command{"LRANGE", "stored", "0", "-1"})
				}
			}
			e.connect("client").do(commands...)
		})
	}
}

// hasOpenOrder finds a SORT whose order Redis leaves open: that of a set which it does not sort, and of ties under BY with ALPHA.
// Of those ties, it keeps a list's in their order if there is no LIMIT.
func hasOpenOrder(c command) bool {
	has := func(word string) bool {
		return slices.ContainsFunc(c, func(arg string) bool { return strings.EqualFold(arg, word) })
	}
	if !has("by") {
		return false
	}
	if has("alpha") {
		return c[1] == "set" || c[1] == "zset" || has("limit")
	}
	for i, arg := range c[:len(c)-1] {
		if seen, _, _ := strings.Cut(c[i+1], "\x00"); strings.EqualFold(arg, "by") && !strings.Contains(seen, "*") {
			return c[1] == "set" && c[len(c)-2] != "STORE"
		}
	}
	return false
}
