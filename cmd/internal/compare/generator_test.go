//go:build external

package compare

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type command []string

func (c command) name() string { return strings.ToLower(c[0]) }

var grammarItem = regexp.MustCompile(`\[.*?\]|<.*?>|\{.*?\}|\S+`)

// generator draws from only some of the commands, so that in some episodes lists grow long or watches last.
type generator struct {
	*rand.Rand
	names []string
}

func newGenerator(seed uint64) generator {
	g := generator{rand.New(rand.NewPCG(seed, 0)), []string{"rpush", "set"}}
	oneIn := 1 + g.IntN(8)
	for _, name := range slices.Sorted(maps.Keys(grammar)) {
		if g.IntN(oneIn) == 0 {
			g.names = append(g.names, name)
		}
	}
	return g
}

func (g generator) expand(form string) (args command) {
	for _, item := range grammarItem.FindAllString(form, -1) {
		if times, isGroup := map[byte]int{'[': g.IntN(2), '<': 1, '{': g.IntN(4)}[item[0]]; isGroup {
			for range times {
				args = append(args, g.expand(pick(g.Rand, strings.Split(item[1:len(item)-1], "|")))...)
			}
		} else if item[0] >= 'a' {
			args = append(args, values[item](g.Rand)...)
		} else {
			args = append(args, pick(g.Rand, []string{item, strings.ToLower(item)}))
		}
	}
	return args
}

func (g generator) command() command {
	for {
		name := pick(g.Rand, g.names)
		if c := g.damage(g.expand(strings.ToUpper(name) + " " + grammar[name])); !avoided(c) {
			return c
		}
	}
}

// damage spoils some commands, and a few in several places, which shows the order of checks.
// It never shifts arguments, or a small number could become an expiry or a wait.
func (g generator) damage(c command) command {
	for oneIn := 6; g.IntN(oneIn) == 0; oneIn = 2 {
		switch at := 1 + g.IntN(len(c)); {
		case g.IntN(40) == 0:
			c[0] = "nonsense"
		case at == len(c):
			c = append(c, pick(g.Rand, junk))
		case g.IntN(4) == 0:
			c = c[:at]
		default:
			c[at] = pick(g.Rand, junk)
		}
	}
	return c
}

// mayGetTwoReplies finds SET with GET and a digest of the wrong length, which Redis 8.8 answers twice.
func mayGetTwoReplies(c command) bool {
	var get, badDigest bool
	for i, arg := range c {
		get = get || strings.EqualFold(arg, "get")
		badDigest = badDigest || strings.HasPrefix(strings.ToLower(arg), "ifd") && i+1 < len(c) && len(c[i+1]) != 16
	}
	return c.name() == "set" && get && badDigest
}

// wrapsIndex finds LSET with a huge index, which Redis 8.8 cuts to 32 bits and then overwrites some other element.
func wrapsIndex(c command) bool {
	if c.name() != "lset" || len(c) != 4 {
		return false
	}
	index, err := strconv.ParseInt(c[2], 10, 64)
	return err == nil && index != int64(int32(index))
}

// pipeline returns one command, several, or a transaction.
func (g generator) pipeline() (commands []command) {
	for range pick(g.Rand, []int{1, 1, 3, 6, 30}) {
		commands = append(commands, g.command())
	}
	if g.IntN(4) == 0 {
		return slices.Concat([]command{{"MULTI"}}, commands, []command{g.expand("<EXEC|EXEC|EXEC|DISCARD>"), g.expand("WATCH key")})
	}
	return commands
}

// endlessWait returns a blocking command with no timeout.
func (g generator) endlessWait() command {
	blocking := slices.DeleteFunc(slices.Sorted(maps.Keys(grammar)), func(name string) bool { return !strings.Contains(grammar[name], "timeout") })
	name := pick(g.Rand, blocking)
	return g.expand(strings.ToUpper(name) + " " + strings.Replace(grammar[name], "timeout", "0", 1))
}
