// Package expiry has the commands that set and read when a key of any type expires.
package expiry

import (
	"bytes"
	"math"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

const expireConditions = " [NX | XX | GT | LT]"

// Module returns the commands.
func Module() command.Module {
	return command.Module{Rows: []*command.Row{
		{Name: "expire", Arity: -3, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "generic", Run: SecondsFromNow.expire,
			Syntax: "key seconds" + expireConditions, Summary: "Has a key removed after a number of seconds."},
		{Name: "pexpire", Arity: -3, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "generic", Run: MillisFromNow.expire,
			Syntax: "key milliseconds" + expireConditions, Summary: "Has a key removed after a number of milliseconds."},
		{Name: "expireat", Arity: -3, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "generic", Run: UnixSeconds.expire,
			Syntax: "key unix-time-seconds" + expireConditions, Summary: "Has a key removed at a Unix time in seconds."},
		{Name: "pexpireat", Arity: -3, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "generic", Run: UnixMillis.expire,
			Syntax: "key unix-time-milliseconds" + expireConditions, Summary: "Has a key removed at a Unix time in milliseconds."},
		{Name: "persist", Arity: 2, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "generic", Run: persistKey,
			Syntax: "key", Summary: "Takes away a key's expiry."},
		{Name: "ttl", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "generic", Run: SecondsFromNow.tellExpiry,
			Syntax: "key", Summary: "Gives the seconds until a key expires: -1 if it never does, -2 if it is missing."},
		{Name: "pttl", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "generic", Run: MillisFromNow.tellExpiry,
			Syntax: "key", Summary: "Gives the milliseconds until a key expires: -1 if it never does, -2 if it is missing."},
		{Name: "expiretime", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "generic", Run: UnixSeconds.tellExpiry,
			Syntax: "key", Summary: "Gives the Unix second at which a key expires: -1 if it never does, -2 if it is missing."},
		{Name: "pexpiretime", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "generic", Run: UnixMillis.tellExpiry,
			Syntax: "key", Summary: "Gives the Unix millisecond at which a key expires: -1 if it never does, -2 if it is missing."},
	}}
}

// Scale is a way to write a moment as a number.
type Scale struct {
	unitMillis int64
	fromNow    bool
}

// The scales.
var (
	SecondsFromNow = Scale{1000, true}
	MillisFromNow  = Scale{1, true}
	UnixSeconds    = Scale{1000, false}
	UnixMillis     = Scale{1, false}
)

func (s Scale) origin(c *command.Call) int64 {
	if s.fromNow {
		return max(c.Now, 0)
	}
	return 0
}

// Moment reads a number, no less than least, as Unix milliseconds, or answers with an error.
func (s Scale) Moment(c *command.Call, arg []byte, least int64) (at int64, ok bool) {
	n, ok := c.Integer(arg)
	if !ok {
		return 0, false
	}
	if n < max(least, math.MinInt64/s.unitMillis) || n > (math.MaxInt64-s.origin(c))/s.unitMillis {
		c.Out.Error("ERR invalid expire time in '" + c.Row.Name + "' command")
		return 0, false
	}
	return s.origin(c) + n*s.unitMillis, true
}

func (s Scale) expire(c *command.Call) {
	condition, problem := parseExpireCondition(c.Args[3:])
	if problem != "" {
		c.Out.Error(problem)
		return
	}
	at, ok := s.Moment(c, c.Args[2], math.MinInt64)
	if !ok {
		return
	}
	item := c.Find(c.Args[1])
	allowed := item != nil && condition.allows(item.ExpiresAt(), at)
	if allowed {
		Set(c, item, at)
	}
	c.Out.Bool(allowed)
}

// Set gives an item an expiry, or removes it at once if the moment has come.
func Set(c *command.Call, item *keyspace.Item, at int64) {
	if at <= max(c.Now, 0) {
		c.Keys.Delete(item.Key)
	} else {
		c.SetExpiry(item, at)
	}
}

type expireCondition struct{ nx, xx, gt, lt bool }

func parseExpireCondition(options [][]byte) (e expireCondition, problem string) {
	for _, option := range options {
		switch {
		case command.IsWord(option, "nx"):
			e.nx = true
		case command.IsWord(option, "xx"):
			e.xx = true
		case command.IsWord(option, "gt"):
			e.gt = true
		case command.IsWord(option, "lt"):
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

func persistKey(c *command.Call) { c.Out.Bool(Persist(c, c.Find(c.Args[1]))) }

// Persist takes away an item's expiry, and reports whether it had one.
func Persist(c *command.Call, item *keyspace.Item) bool {
	if item == nil || item.ExpiresAt() == 0 {
		return false
	}
	c.SetExpiry(item, 0)
	return true
}

func (s Scale) tellExpiry(c *command.Call) {
	switch item := c.Find(c.Args[1]); {
	case item == nil:
		c.Out.Int(-2)
	case item.ExpiresAt() == 0:
		c.Out.Int(-1)
	default:
		millis, unit := uint64(item.ExpiresAt()-s.origin(c)), uint64(s.unitMillis)
		c.Out.Int(int64((millis + unit/2) / unit))
	}
}
