package fsm

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"raftlist/fsm/keyspace"
)

// stringOptions are the options of SET and GETEX. Each may be repeated, and its last value counts.
type stringOptions struct {
	nx, xx, get bool
	// comparison is ifeq, ifne, ifdeq, ifdne or empty. It compares the old string with operand.
	comparison string
	operand    []byte
	// expiry is keepttl, persist, a key of expiryScales or empty. when is the number that follows it.
	expiry string
	when   []byte
}

var (
	expiryScales = map[string]timeScale{"ex": secondsFromNow, "px": millisFromNow, "exat": unixSeconds, "pxat": unixMillis}
	setWords     = []string{"nx", "ex", "px", "xx", "get", "exat", "pxat", "keepttl", "ifeq", "ifne", "ifdeq", "ifdne"}
	getexWords   = []string{"ex", "px", "exat", "pxat", "persist"}
)

// stringOptions reads options out of those named in words, or answers with an error.
func (c *call) stringOptions(args [][]byte, words []string) (o stringOptions, ok bool) {
	c.weigh(len(args) * argumentSteps)
	for len(args) > 0 {
		word := ""
		for i := 0; i < len(words) && word == ""; i++ {
			if isWord(args[0], words[i]) {
				word = words[i]
			}
		}
		if args, ok = o.add(word, args[1:]); !ok {
			c.out.Error(errSyntax)
			return o, false
		}
	}
	return o, true
}

// add takes one option, and its value from the arguments after it. Like
// Redis, it allows NX or XX after a comparison, though not before one.
func (o *stringOptions) add(word string, after [][]byte) (rest [][]byte, ok bool) {
	var value *[]byte
	switch word {
	case "get":
		o.get, ok = true, true
	case "nx":
		o.nx, ok = true, !o.xx
	case "xx":
		o.xx, ok = true, !o.nx
	case "keepttl", "persist":
		o.expiry, ok = word, o.expiry == "" || o.expiry == word
	case "ex", "px", "exat", "pxat":
		o.expiry, value, ok = word, &o.when, o.expiry == "" || o.expiry == word
	case "ifeq", "ifne", "ifdeq", "ifdne":
		o.comparison, value, ok = word, &o.operand, !o.nx && !o.xx && (o.comparison == "" || o.comparison == word)
	}
	if value == nil || len(after) == 0 {
		return after, ok && value == nil
	}
	*value = after[0]
	return after[1:], ok
}

// deadline returns the moment that the options name, or 0 for none. If that is invalid it answers with an error.
func (o *stringOptions) deadline(c *call) (at int64, ok bool) {
	if scale, timed := expiryScales[o.expiry]; timed {
		return scale.moment(c, o.when, 1)
	}
	return 0, true
}

// allows reports whether the conditions hold for old, which is nil for a missing key.
func (o *stringOptions) allows(old *keyspace.Item) (allowed bool, problem string) {
	wantsEqual := o.comparison == "ifeq" || o.comparison == "ifdeq"
	switch {
	case old == nil:
		return !o.xx && !wantsEqual, ""
	case o.nx || o.comparison == "":
		return !o.nx, ""
	case old.Value.Kind() != keyspace.String:
		return false, errWrongType
	case o.comparison == "ifeq" || o.comparison == "ifne":
		return bytes.Equal(stringOf(old), o.operand) == wantsEqual, ""
	case len(o.operand) != 16:
		return false, "ERR must be exactly 16 hexadecimal characters"
	}
	return isWord(o.operand, fmt.Sprintf("%016x", xxh3.Hash(stringOf(old)))) == wantsEqual, ""
}

func setString(c *call) {
	if len(c.args) == 3 {
		setStrings(c)
	} else if options, ok := c.stringOptions(c.args[3:], setWords); ok {
		c.setWith(options)
	}
}

func swapString(c *call) { c.setWith(stringOptions{get: true}) }

func (c *call) setWith(options stringOptions) {
	at, ok := options.deadline(c)
	if !ok {
		return
	}
	old := c.find(c.args[1])
	allowed, problem := options.allows(old)
	if strings.HasPrefix(options.comparison, "ifd") && old != nil && problem == "" {
		c.weigh(newKeySteps + int(old.Value.Bytes())/hashedBytesPerStep)
	}
	switch {
	case options.get && old != nil && old.Value.Kind() != keyspace.String:
		c.out.Error(errWrongType)
		return
	case problem != "":
		c.out.Error(problem)
	case options.get:
		c.writeString(old)
	case allowed:
		c.out.OK()
	default:
		c.out.Null()
	}
	switch {
	case !allowed:
	case at != 0 && at <= c.now:
		c.keys.Delete(c.borrowKey(c.args[1])) // With no Put, which would break a watch on a missing key.
	default:
		if options.expiry == "keepttl" && old != nil {
			at = old.ExpiresAt()
		}
		c.setExpiry(c.putString(c.args[1], c.args[2]), at)
	}
}

func (s timeScale) setExpiring(c *call) {
	if at, ok := s.moment(c, c.args[2], 1); ok {
		c.setExpiry(c.putString(c.args[1], c.args[3]), at)
		c.out.OK()
	}
}

func setStrings(c *call) {
	if c.hasWholePairs() {
		c.putPairs()
		c.out.OK()
	}
}

func setStringsIfFree(c *call) {
	if !c.hasWholePairs() {
		return
	}
	free := true
	for i := 1; i < len(c.args) && free; i += 2 {
		free = c.find(c.args[i]) == nil
	}
	if free {
		c.putPairs()
	}
	c.out.Bool(free)
}

// hasWholePairs answers with an error if the last key lacks its value.
func (c *call) hasWholePairs() bool {
	whole := len(c.args)%2 == 1
	if !whole {
		c.out.Error(c.command.ArityError())
	}
	return whole
}

func (c *call) putPairs() {
	for i := 1; i < len(c.args); i += 2 {
		c.putString(c.args[i], c.args[i+1])
	}
}

func getAndExpire(c *call) {
	options, ok := c.stringOptions(c.args[2:], getexWords)
	if !ok {
		return
	}
	item, ok := c.findKind(c.args[1], keyspace.String)
	if !ok {
		return
	}
	if item == nil {
		c.out.Null()
		return
	}
	at, ok := options.deadline(c)
	if !ok {
		return
	}
	if c.writeString(item); at != 0 {
		c.expireAt(item, at)
	} else if options.expiry == "persist" {
		c.persist(item)
	}
}
