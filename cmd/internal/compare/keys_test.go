//go:build external

package compare

var _ = register(family{
	grammar: map[string]string{
		"touch":  "key {key}",
		"substr": "key integer integer",
		"memory": "USAGE key {SAMPLES integer}",
	},
	leeway: map[string]func(c command, a, b reply) bool{
		"memory": within(1 << 40),
	},
})
