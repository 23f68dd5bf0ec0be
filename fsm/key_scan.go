package fsm

import (
	"math"
	"strconv"
	"strings"

	"raftlist/fsm/glob"
	"raftlist/fsm/keyspace"
)

// keySearch says which keys to look at, and which of them to list.
type keySearch struct {
	cursor  uint64
	count   int
	pattern string
	// typeName is nil for any type.
	typeName []byte
}

func matchingKeys(c *call) {
	if names, _, ok := c.searchKeys(keySearch{count: math.MaxInt, pattern: string(c.args[1])}); ok {
		c.writeKeyNames(names)
	}
}

func scanKeys(c *call) {
	search, problem := parseKeySearch(c.args[1], c.args[2:])
	if problem != "" {
		c.out.Error(problem)
	} else if names, next, ok := c.searchKeys(search); ok {
		c.out.Array(2)
		c.out.BulkString(strconv.FormatUint(next, 10))
		c.writeKeyNames(names)
	}
}

func parseKeySearch(cursor []byte, options [][]byte) (search keySearch, problem string) {
	search = keySearch{count: 10, pattern: "*"}
	var ok bool
	if search.cursor, ok = parseCursor(cursor); !ok {
		return search, "ERR invalid cursor"
	}
	for ; len(options) > 0; options = options[2:] {
		switch {
		case isWord(options[0], "novalues"):
			return search, "ERR NOVALUES option can only be used in HSCAN"
		case len(options) == 1:
			return search, errSyntax
		case isWord(options[0], "match"):
			search.pattern = string(options[1])
		case isWord(options[0], "type"):
			search.typeName = append([]byte{}, options[1]...)
		case isWord(options[0], "count"):
			count, ok := parseInt(options[1])
			if !ok {
				return search, errNotInteger
			} else if count < 1 {
				return search, errSyntax
			}
			search.count = int(min(count, math.MaxInt))
		default:
			return search, errSyntax
		}
	}
	return search, ""
}

// parseCursor is as lenient as C's strtoull, but refuses a plainly negative number.
func parseCursor(arg []byte) (uint64, bool) {
	if n, ok := parseInt(arg); ok {
		return uint64(n), n >= 0
	}
	digits, negative := cutSign(strings.TrimLeft(string(arg), " \t\n\v\f\r"))
	cursor, err := strconv.ParseUint(digits, 10, 64)
	if negative {
		cursor = -cursor
	}
	return cursor, err == nil
}

func (c *call) searchKeys(search keySearch) (names []string, next uint64, ok bool) {
	matcher := glob.New(search.pattern)
	next = c.keys.Scan(c.db, search.cursor, search.count, c.now, func(item *keyspace.Item) {
		c.spend(4 + len(item.Name))
		if (search.typeName == nil || isWord(search.typeName, item.Value.Kind().String())) && matcher.Match(item.Name) {
			names = append(names, item.Name)
		}
	})
	if matcher.GaveUp() {
		c.out.Error("ERR the pattern takes too long to match; use a shorter one")
	}
	return names, next, !matcher.GaveUp()
}

func (c *call) writeKeyNames(names []string) {
	c.out.Array(len(names))
	for i := 0; i < len(names) && !c.replyFull(); i++ {
		c.out.BulkString(names[i])
	}
}
