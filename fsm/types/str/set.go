package str

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/expiry"
)

// readOptions are the options of SET and GETEX. Each may be repeated, and its last value counts.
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
	expiryScales = map[string]expiry.Scale{"ex": expiry.SecondsFromNow, "px": expiry.MillisFromNow, "exat": expiry.UnixSeconds, "pxat": expiry.UnixMillis}
	setWords     = []string{"nx", "ex", "px", "xx", "get", "exat", "pxat", "keepttl", "ifeq", "ifne", "ifdeq", "ifdne"}
	getexWords   = []string{"ex", "px", "exat", "pxat", "persist"}
)

// readOptions reads options out of those named in words, or answers with an error.
func readOptions(c *command.Call, args [][]byte, words []string) (o stringOptions, ok bool) {
	c.Weigh(len(args) * command.ArgumentSteps)
	for len(args) > 0 {
		word := ""
		for i := 0; i < len(words) && word == ""; i++ {
			if command.IsWord(args[0], words[i]) {
				word = words[i]
			}
		}
		if args, ok = o.add(word, args[1:]); !ok {
			c.Out.Error(command.ErrSyntax)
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
func (o *stringOptions) deadline(c *command.Call) (at int64, ok bool) {
	if scale, timed := expiryScales[o.expiry]; timed {
		return scale.Moment(c, o.when, 1)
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
	case old.Value.Kind() != Kind:
		return false, command.ErrWrongType
	case o.comparison == "ifeq" || o.comparison == "ifne":
		return bytes.Equal(stringOf(old), o.operand) == wantsEqual, ""
	case len(o.operand) != 16:
		return false, "ERR must be exactly 16 hexadecimal characters"
	}
	return command.IsWord(o.operand, fmt.Sprintf("%016x", xxh3.Hash(stringOf(old)))) == wantsEqual, ""
}

func setString(c *command.Call) {
	if len(c.Args) == 3 {
		setStrings(c)
	} else if options, ok := readOptions(c, c.Args[3:], setWords); ok {
		setWith(c, options)
	}
}

func swapString(c *command.Call) { setWith(c, stringOptions{get: true}) }

func setWith(c *command.Call, options stringOptions) {
	at, ok := options.deadline(c)
	if !ok {
		return
	}
	old := c.Find(c.Args[1])
	allowed, problem := options.allows(old)
	if strings.HasPrefix(options.comparison, "ifd") && old != nil && problem == "" {
		c.Weigh(command.NewKeySteps + int(old.Value.Bytes())/command.HashedBytesPerStep)
	}
	switch {
	case options.get && old != nil && old.Value.Kind() != Kind:
		c.Out.Error(command.ErrWrongType)
		return
	case problem != "":
		c.Out.Error(problem)
	case options.get:
		writeString(c, old)
	case allowed:
		c.Out.OK()
	default:
		c.Out.Null()
	}
	switch {
	case !allowed:
	case at != 0 && at <= c.Now:
		c.Keys.Delete(c.BorrowKey(c.Args[1])) // With no Put, which would break a watch on a missing key.
	default:
		if options.expiry == "keepttl" && old != nil {
			at = old.ExpiresAt()
		}
		c.SetExpiry(putString(c, c.Args[1], c.Args[2]), at)
	}
}

func setExpiring(s expiry.Scale) func(*command.Call) {
	return func(c *command.Call) {
		if at, ok := s.Moment(c, c.Args[2], 1); ok {
			c.SetExpiry(putString(c, c.Args[1], c.Args[3]), at)
			c.Out.OK()
		}
	}
}

func setStrings(c *command.Call) {
	if hasWholePairs(c) {
		putPairs(c)
		c.Out.OK()
	}
}

func setStringsIfFree(c *command.Call) {
	if !hasWholePairs(c) {
		return
	}
	free := true
	for i := 1; i < len(c.Args) && free; i += 2 {
		free = c.Find(c.Args[i]) == nil
	}
	if free {
		putPairs(c)
	}
	c.Out.Bool(free)
}

// hasWholePairs answers with an error if the last key lacks its value.
func hasWholePairs(c *command.Call) bool {
	whole := len(c.Args)%2 == 1
	if !whole {
		c.Out.Error(c.Row.ArityError())
	}
	return whole
}

func putPairs(c *command.Call) {
	for i := 1; i < len(c.Args); i += 2 {
		putString(c, c.Args[i], c.Args[i+1])
	}
}

func getAndExpire(c *command.Call) {
	options, ok := readOptions(c, c.Args[2:], getexWords)
	if !ok {
		return
	}
	item, ok := c.FindKind(c.Args[1], Kind)
	if !ok {
		return
	}
	if item == nil {
		c.Out.Null()
		return
	}
	at, ok := options.deadline(c)
	if !ok {
		return
	}
	if writeString(c, item); at != 0 {
		expiry.Set(c, item, at)
	} else if options.expiry == "persist" {
		expiry.Persist(c, item)
	}
}
