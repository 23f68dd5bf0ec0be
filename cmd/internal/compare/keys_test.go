//go:build external

package compare

import (
	"strconv"
	"strings"
)

const comparedInTestSort = "TestSort compares it, on data whose order Redis defines"

var _ = register(family{
	grammar: map[string]string{
		"touch":     "key {key}",
		"substr":    "key integer integer",
		"randomkey": "",
		"copy":      "key key {REPLACE|REPLACE|DB 0|DB 1|DB 2|DB 16}",
		"move":      "key <0|1|1|2|16>",
		// Waiters are in database 0, and Redis wakes those of a swapped one in a random order.
		"swapdb":  "<1|1|2|16> <1|2|2>",
		"object":  "<ENCODING|REFCOUNT|IDLETIME|FREQ> key",
		"memory":  "USAGE key {SAMPLES integer}",
		"wait":    "<0|-1> integer",
		"waitaof": "<0|0|2> 0 integer",
	},
	notComparable: map[string]string{"sort": comparedInTestSort, "sort_ro": comparedInTestSort},
	leeway: map[string]func(c command, a, b reply) bool{
		"memory": within(1 << 40),
		"randomkey": func(_ command, a, b reply) bool {
			return a.body != "" && b.body != ""
		},
		// In Redis an encoding depends on the value's past, idle time passes, and an open transaction holds references.
		"object": func(c command, a, b reply) bool {
			ours := map[string]string{"idletime": ":0\r\n", "refcount": ":1\r\n"}[strings.ToLower(c[min(1, len(c)-1)])]
			return a.body != "" && b.body != "" || a.header[0] == ':' && b.header == ours
		},
		// This Redis has no append-only file.
		"waitaof": func(_ command, a, b reply) bool {
			return a.String() == "*2\r\n:0\r\n:0\r\n" && b.String() == "*2\r\n:1\r\n:0\r\n"
		},
	},
	avoid: waitsForReplicas,
})

// waitsForReplicas finds a WAIT or WAITAOF that Redis, which has none here, would not answer at once.
func waitsForReplicas(c command) bool {
	at := map[string]int{"wait": 1, "waitaof": 2}[c.name()]
	if at == 0 || at >= len(c) {
		return false
	}
	replicas, _ := strconv.ParseInt(c[at], 10, 64)
	return replicas > 0
}
