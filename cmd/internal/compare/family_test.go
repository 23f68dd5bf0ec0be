//go:build external

package compare

import (
	"maps"
	"math/rand/v2"
)

// family is a group of commands that a file of its own describes: var _ = register(family{...}).
// Its maps add to the tables of the same names.
type family struct {
	grammar       map[string]string
	notComparable map[string]string
	values        map[string]func(*rand.Rand) []string
	leeway        map[string]func(c command, a, b reply) bool
	// contents are forms that read a whole value when an episode ends, such as "HGETALL key".
	contents []string
	// avoid finds commands that cannot be compared, and so are never sent.
	avoid func(command) bool
}

var families []family

func register(f family) bool {
	maps.Copy(grammar, f.grammar)
	maps.Copy(notComparable, f.notComparable)
	maps.Copy(values, f.values)
	maps.Copy(leeway, f.leeway)
	families = append(families, f)
	return true
}

func avoided(c command) bool {
	for _, f := range families {
		if f.avoid != nil && f.avoid(c) {
			return true
		}
	}
	return mayGetTwoReplies(c) || wrapsIndex(c)
}

// contentReads returns the commands that read whatever a key holds.
func contentReads(key string) []command {
	reads := []command{{"GET", key}, {"LRANGE", key, "0", "-1"}, {"PEXPIRETIME", key}}
	for _, f := range families {
		for _, form := range f.contents {
			read := command(grammarItem.FindAllString(form, -1))
			read[1] = key
			reads = append(reads, read)
		}
	}
	return reads
}
