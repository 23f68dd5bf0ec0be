package fsm

import (
	"bytes"
	"math"

	"raftlist/fsm/keyspace"
)

const expireConditions = " [NX | XX | GT | LT]"

var expiryCommands = []*Command{
	{Name: "expire", Arity: -3, Flags: Write | Fast, Keys: oneKey, Group: "generic", run: secondsFromNow.expire,
		Syntax: "key seconds" + expireConditions, Summary: "Has a key removed after a number of seconds."},
	{Name: "pexpire", Arity: -3, Flags: Write | Fast, Keys: oneKey, Group: "generic", run: millisFromNow.expire,
		Syntax: "key milliseconds" + expireConditions, Summary: "Has a key removed after a number of milliseconds."},
	{Name: "expireat", Arity: -3, Flags: Write | Fast, Keys: oneKey, Group: "generic", run: unixSeconds.expire,
		Syntax: "key unix-time-seconds" + expireConditions, Summary: "Has a key removed at a Unix time in seconds."},
	{Name: "pexpireat", Arity: -3, Flags: Write | Fast, Keys: oneKey, Group: "generic", run: unixMillis.expire,
		Syntax: "key unix-time-milliseconds" + expireConditions, Summary: "Has a key removed at a Unix time in milliseconds."},
	{Name: "persist", Arity: 2, Flags: Write | Fast, Keys: oneKey, Group: "generic", run: persistKey,
		Syntax: "key", Summary: "Takes away a key's expiry."},
	{Name: "ttl", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Group: "generic", run: secondsFromNow.tellExpiry,
		Syntax: "key", Summary: "Gives the seconds until a key expires: -1 if it never does, -2 if it is missing."},
	{Name: "pttl", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Group: "generic", run: millisFromNow.tellExpiry,
		Syntax: "key", Summary: "Gives the milliseconds until a key expires: -1 if it never does, -2 if it is missing."},
	{Name: "expiretime", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Group: "generic", run: unixSeconds.tellExpiry,
		Syntax: "key", Summary: "Gives the Unix second at which a key expires: -1 if it never does, -2 if it is missing."},
	{Name: "pexpiretime", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Group: "generic", run: unixMillis.tellExpiry,
		Syntax: "key", Summary: "Gives the Unix millisecond at which a key expires: -1 if it never does, -2 if it is missing."},
}

// timeScale is a way to write a moment as a number.
type timeScale struct {
	unitMillis int64
	fromNow    bool
}

var (
	secondsFromNow = timeScale{1000, true}
	millisFromNow  = timeScale{1, true}
	unixSeconds    = timeScale{1000, false}
	unixMillis     = timeScale{1, false}
)

func (s timeScale) origin(c *call) int64 {
	if s.fromNow {
		return max(c.now, 0)
	}
	return 0
}

// moment reads a number, no less than least, as Unix milliseconds, or answers with an error.
func (s timeScale) moment(c *call, arg []byte, least int64) (at int64, ok bool) {
	n, ok := c.integer(arg)
	if !ok {
		return 0, false
	}
	if n < max(least, math.MinInt64/s.unitMillis) || n > (math.MaxInt64-s.origin(c))/s.unitMillis {
		c.out.Error("ERR invalid expire time in '" + c.command.Name + "' command")
		return 0, false
	}
	return s.origin(c) + n*s.unitMillis, true
}

func (s timeScale) expire(c *call) {
	condition, problem := parseExpireCondition(c.args[3:])
	if problem != "" {
		c.out.Error(problem)
		return
	}
	at, ok := s.moment(c, c.args[2], math.MinInt64)
	if !ok {
		return
	}
	item := c.find(c.args[1])
	allowed := item != nil && condition.allows(item.ExpiresAt(), at)
	if allowed {
		c.expireAt(item, at)
	}
	c.out.Bool(allowed)
}

// expireAt removes the item at once if the moment has come.
func (c *call) expireAt(item *keyspace.Item, at int64) {
	if at <= max(c.now, 0) {
		c.keys.Delete(item.Key)
	} else {
		c.setExpiry(item, at)
	}
}

type expireCondition struct{ nx, xx, gt, lt bool }

func parseExpireCondition(options [][]byte) (e expireCondition, problem string) {
	for _, option := range options {
		switch {
		case isWord(option, "nx"):
			e.nx = true
		case isWord(option, "xx"):
			e.xx = true
		case isWord(option, "gt"):
			e.gt = true
		case isWord(option, "lt"):
			e.lt = true
		default:
			quoted, _, _ := bytes.Cut(option, []byte{0})
			return e, "ERR Unsupported option " + string(bytes.TrimRight(quoted, "\r\n"))
		}
	}
	switch {
	case e.nx && (e.xx || e.gt || e.lt):
		return e, "ERR NX and XX, GT or LT options at the same time are not compatible"
	case e.gt && e.lt:
		return e, "ERR GT and LT options at the same time are not compatible"
	}
	return e, ""
}

// allows counts no expiry as later than any.
func (e expireCondition) allows(current, wanted int64) bool {
	if current == 0 {
		return !e.xx && !e.gt
	}
	return !e.nx && (!e.gt || wanted > current) && (!e.lt || wanted < current)
}

func persistKey(c *call) { c.out.Bool(c.persist(c.find(c.args[1]))) }

// persist reports whether there was an expiry to take away.
func (c *call) persist(item *keyspace.Item) bool {
	if item == nil || item.ExpiresAt() == 0 {
		return false
	}
	c.setExpiry(item, 0)
	return true
}

func (s timeScale) tellExpiry(c *call) {
	switch item := c.find(c.args[1]); {
	case item == nil:
		c.out.Int(-2)
	case item.ExpiresAt() == 0:
		c.out.Int(-1)
	default:
		millis, unit := uint64(item.ExpiresAt()-s.origin(c)), uint64(s.unitMillis)
		c.out.Int(int64((millis + unit/2) / unit))
	}
}
