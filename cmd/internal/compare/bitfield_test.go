//go:build external

package compare

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

const bitfieldSteps = "{GET bittype bitoffset|SET bittype bitoffset bitvalue|INCRBY bittype bitoffset bitvalue|OVERFLOW overflow}"

var _ = register(family{
	grammar: map[string]string{
		"bitfield":    "key " + bitfieldSteps + " [OVERFLOW overflow] " + bitfieldSteps,
		"bitfield_ro": "key {GET bittype bitoffset} [OVERFLOW overflow|GET bittype bitoffset|SET bittype bitoffset 1]",
	},
	values: map[string]func(*rand.Rand) []string{
		"bittype":   bitType,
		"bitoffset": oneOf("0", "0", "0", "1", "7", "8", "13", "100", "#0", "#1", "#3"),
		"bitvalue":  bitValue,
		"overflow":  oneOf("WRAP", "SAT", "sat", "FAIL", "fail"),
	},
	avoid: func(c command) bool { return c.name() == "bitfield" && mayGrowUnnoticed(c) },
})

func bitType(random *rand.Rand) []string {
	if random.IntN(50) == 0 {
		return []string{pick(random, []string{"u64", "i65", "i0", "u", "I8", "U8", "u08", "i-1"})}
	}
	return []string{pick(random, []string{"i64", "u63", "i63", "u16", "i8", "u8", "i1", "u1", "i" + strconv.Itoa(1+random.IntN(64))})}
}

// bitValue favours the limits of fields.
func bitValue(random *rand.Rand) []string {
	n := int64(1)<<pick(random, []int{0, 1, 7, 8, 16, 62, 63, random.IntN(64)}) - random.Int64N(3)
	return []string{strconv.FormatInt(n*pick(random, []int64{1, -1}), 10)}
}

// mayGrowUnnoticed finds a BITFIELD all of whose writes may fail. Redis then
// lengthens the string without breaking a watch on it; raftlist breaks the watch.
func mayGrowUnnoticed(c command) bool {
	first := slices.IndexFunc(c, func(arg string) bool {
		return slices.Contains([]string{"fail", "set", "incrby"}, strings.ToLower(arg))
	})
	return first >= 0 && strings.EqualFold(c[first], "fail")
}
