package fsm

import (
	"math"
	"strconv"
	"strings"

	"raftlist/fsm/glob"
	"raftlist/fsm/grow"
	"raftlist/fsm/hashtable"
	"raftlist/fsm/keyspace"
)

// wholeScanMembers is the size up to which a value is scanned in one step, as in Redis.
const wholeScanMembers = 128

// keySearch says which keys or members to look at, and which of them to list.
type keySearch struct {
	cursor  uint64
	count   int
	pattern string
	// typeName is nil for any type.
	typeName []byte
	noValues bool
}

func matchingKeys(c *call) {
	if names, _, ok := c.searchKeys(keySearch{count: math.MaxInt, pattern: string(c.args[1])}); ok {
		c.writeKeyNames(names)
	}
}

func scanKeys(c *call) {
	cursor, ok := c.scanCursor(c.args[1])
	if !ok {
		return
	}
	if search, problem := parseKeySearch(cursor, c.args[2:], 0); problem != "" {
		c.out.Error(problem)
	} else if names, next, ok := c.searchKeys(search); ok {
		c.startScanReply(next)
		c.writeKeyNames(names)
	}
}

// scanMembers is all of HSCAN, SSCAN or ZSCAN. valueText is nil where members have no value.
func scanMembers[V any](c *call, kind keyspace.Kind, membersOf func(*keyspace.Item) *hashtable.Map[V], valueText func(V) string) {
	cursor, ok := c.scanCursor(c.args[2])
	if !ok {
		return
	}
	item, ok := c.findKind(c.args[1], kind)
	if !ok {
		return
	}
	if item == nil {
		c.startScanReply(0)
		c.out.Array(0)
		return
	}
	search, problem := parseKeySearch(cursor, c.args[3:], kind)
	if problem != "" {
		c.out.Error(problem)
		return
	}
	if item.Value.Len() <= wholeScanMembers {
		search.count = wholeScanMembers
	}
	var texts []string
	matcher := c.matcher(search.pattern)
	next := membersOf(item).Scan(search.cursor, search.count, func(name string, value V) {
		if c.spendScanning(name); matcher.Match(name) {
			if texts = grow.Append(texts, name); valueText != nil && !search.noValues {
				texts = grow.Append(texts, valueText(value))
			}
		}
	})
	if c.matchedAll(matcher) {
		c.startScanReply(next)
		c.writeKeyNames(texts)
	}
}

func (c *call) scanCursor(arg []byte) (uint64, bool) {
	cursor, ok := parseCursor(arg)
	if !ok {
		c.out.Error("ERR invalid cursor")
	}
	return cursor, ok
}

func (c *call) startScanReply(next uint64) {
	c.out.Array(2)
	c.out.BulkString(strconv.FormatUint(next, 10))
}

// parseKeySearch reads the options of a scan within a kind of value, or of keys if that is 0.
func parseKeySearch(cursor uint64, options [][]byte, within keyspace.Kind) (search keySearch, problem string) {
	search = keySearch{cursor: cursor, count: 10, pattern: "*"}
	var used int
	for ; len(options) > 0; options = options[used:] {
		switch used = 2; {
		case isWord(options[0], "novalues"):
			if within != keyspace.Hash {
				return search, "ERR NOVALUES option can only be used in HSCAN"
			}
			search.noValues, used = true, 1
		case len(options) == 1:
			return search, errSyntax
		case isWord(options[0], "match"):
			search.pattern = string(options[1])
		case isWord(options[0], "type") && within == 0:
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
	matcher := c.matcher(search.pattern)
	next = c.keys.ScanStored(c.db, search.cursor, search.count, func(item *keyspace.Item) {
		if c.weigh(listedSteps); item.Expired(c.now) {
			return
		}
		c.spendScanning(item.Name)
		if (search.typeName == nil || isWord(search.typeName, item.Value.Kind().String())) && matcher.Match(item.Name) {
			names = grow.Append(names, item.Name)
		}
	})
	return names, next, c.matchedAll(matcher)
}

func (c *call) spendScanning(name string) {
	c.estimate(4 + len(name))
	c.weigh(listedSteps + len(name)/bytesPerStep)
}

// matcher returns one that gives up when the op has no steps left.
func (c *call) matcher(pattern string) *glob.Matcher {
	matcher := glob.New(pattern)
	if c.machine.rules.weighsAllWork {
		matcher.Limit(c.stepsLeft())
	}
	return matcher
}

// matchedAll counts the matcher's work, and answers with an error if it gave up.
func (c *call) matchedAll(matcher *glob.Matcher) bool {
	switch c.spend(matcher.Steps()); {
	case matcher.PassedLimit():
		c.meetLimit(c.machine.rules.tooMuchWork)
	case matcher.GaveUp():
		c.meetLimit("ERR the pattern takes too long to match; use a shorter one")
	}
	return !matcher.GaveUp()
}

func (c *call) writeKeyNames(names []string) {
	c.out.Array(len(names))
	for i := 0; i < len(names) && !c.replyFull(); i++ {
		c.out.BulkString(names[i])
	}
}
