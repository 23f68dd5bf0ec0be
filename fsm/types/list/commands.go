// Package list is the list type, with its blocking pops and moves.
package list

import (
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/list/deque"
)

// Queues is what makes a list a reliable queue. It has a say in what enters a list, and hears what leaves.
type Queues interface {
	// Admits reports whether a list, which may be nil, takes count more elements, and answers with an error if not.
	Admits(c *command.Call, name []byte, item *keyspace.Item, count int) bool
	// CanClaim reports whether count elements can move from source to a destination, and answers with an error if not.
	CanClaim(c *command.Call, source *keyspace.Item, destination []byte, count int) bool
	// Claim returns the tags, if any, for count elements that are about to move, in the order taken.
	Claim(c *command.Call, source, destination *keyspace.Item, from deque.End, count int) []uint64
	// Untag is given the tag of each element that is removed or overwritten. Removed then names their list, and how many have left it.
	Untag(tag uint64)
	Removed(c *command.Call, item *keyspace.Item, count int)
}

type handlers struct {
	queues Queues
	// untag is queues.Untag, bound once so that a removal allocates nothing.
	untag func(tag uint64)
}

const (
	moveSyntax    = "source destination <LEFT | RIGHT> <LEFT | RIGHT>"
	howManySyntax = "[<COUNT count | EXACTLY count> <OBO | BULK>]"
	popManySyntax = "numkeys key [key ...] <LEFT | RIGHT> [COUNT count]"
)

// Module returns the type and its commands.
func Module(queues Queues) command.Module {
	h := &handlers{queues, queues.Untag}
	return command.Module{Kind: Kind, Decode: decodeList, Rows: []*command.Row{
		{Name: "lpush", Arity: -3, Flags: command.Write | command.Grows | command.Lengthens | command.Fast, Keys: command.OneKey, Group: "list", Run: h.push(deque.Left, true),
			Syntax: "key element [element ...]", Summary: "Adds each element in turn at the left of a list, creating it if need be."},
		{Name: "rpush", Arity: -3, Flags: command.Write | command.Grows | command.Lengthens | command.Fast, Keys: command.OneKey, Group: "list", Run: h.push(deque.Right, true),
			Syntax: "key element [element ...]", Summary: "Adds each element in turn at the right of a list, creating it if need be."},
		{Name: "lpushx", Arity: -3, Flags: command.Write | command.Grows | command.Lengthens | command.Fast, Keys: command.OneKey, Group: "list", Run: h.push(deque.Left, false),
			Syntax: "key element [element ...]", Summary: "Like LPUSH, but leaves a missing list missing."},
		{Name: "rpushx", Arity: -3, Flags: command.Write | command.Grows | command.Lengthens | command.Fast, Keys: command.OneKey, Group: "list", Run: h.push(deque.Right, false),
			Syntax: "key element [element ...]", Summary: "Like RPUSH, but leaves a missing list missing."},
		{Name: "linsert", Arity: 5, Flags: command.Write | command.Grows | command.Lengthens, Keys: command.OneKey, Group: "list", Run: h.insert,
			Syntax: "key <BEFORE | AFTER> pivot element", Summary: "Adds an element beside the leftmost one that equals pivot."},
		{Name: "lset", Arity: 4, Flags: command.Write | command.Grows | command.Lengthens, Keys: command.OneKey, Group: "list", Run: h.set,
			Syntax: "key index element", Summary: "Overwrites the element at an index."},
		{Name: "ltrim", Arity: 4, Flags: command.Write, Keys: command.OneKey, Group: "list", Run: h.trim,
			Syntax: "key start stop", Summary: "Keeps only the elements from start to stop, both included."},
		{Name: "lrem", Arity: 4, Flags: command.Write, Keys: command.OneKey, Group: "list", Run: h.remove,
			Syntax: "key count element", Summary: "Removes count equal elements: from the left, from the right if negative, or all if 0."},

		{Name: "llen", Arity: 2, Flags: command.ReadOnly | command.Fast, Keys: command.OneKey, Group: "list", Run: getLength,
			Syntax: "key", Summary: "Counts the elements of a list."},
		{Name: "lindex", Arity: 3, Flags: command.ReadOnly, Keys: command.OneKey, Group: "list", Run: getIndex,
			Syntax: "key index", Summary: "Reads one element. Index 0 is the leftmost, and -1 the rightmost."},
		{Name: "lrange", Arity: 4, Flags: command.ReadOnly, Keys: command.OneKey, Group: "list", Run: getRange,
			Syntax: "key start stop", Summary: "Reads the elements from start to stop, both included."},
		{Name: "lpos", Arity: -3, Flags: command.ReadOnly, Keys: command.OneKey, Group: "list", Run: findPositions,
			Syntax: "key element [RANK rank] [COUNT count] [MAXLEN length]", Summary: "Finds where an element is in a list."},

		{Name: "lpop", Arity: -2, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "list", Run: h.pop(deque.Left), PutBack: putBackPop(deque.Left),
			Syntax: "key [count]", Summary: "Takes one element, or up to count, from the left of a list."},
		{Name: "rpop", Arity: -2, Flags: command.Write | command.Fast, Keys: command.OneKey, Group: "list", Run: h.pop(deque.Right), PutBack: putBackPop(deque.Right),
			Syntax: "key [count]", Summary: "Takes one element, or up to count, from the right of a list."},
		{Name: "blpop", Arity: -3, Flags: command.Write | command.Blocking, Keys: command.KeysBeforeTimeout, Group: "list", Run: h.blockingPop(deque.Left), PutBack: putBackBlockingPop(deque.Left),
			Syntax: "key [key ...] timeout", Summary: "Takes the leftmost element of the first list that has one, waiting up to timeout seconds (0: for ever)."},
		{Name: "brpop", Arity: -3, Flags: command.Write | command.Blocking, Keys: command.KeysBeforeTimeout, Group: "list", Run: h.blockingPop(deque.Right), PutBack: putBackBlockingPop(deque.Right),
			Syntax: "key [key ...] timeout", Summary: "Takes the rightmost element of the first list that has one, waiting up to timeout seconds (0: for ever)."},
		{Name: "lmpop", Arity: -4, Flags: command.Write, Keys: command.Keys{CountAt: 1}, Group: "list", Run: h.popMany, PutBack: putBackPopMany(1),
			Syntax: popManySyntax, Summary: "Takes up to count elements from the first list that has any."},
		{Name: "blmpop", Arity: -5, Flags: command.Write | command.Blocking, Keys: command.Keys{CountAt: 2}, Group: "list", Run: h.popMany, PutBack: putBackPopMany(2),
			Syntax: "timeout " + popManySyntax, Summary: "Like LMPOP, but waits up to timeout seconds (0: for ever) for an element."},

		{Name: "lmove", Arity: 5, Flags: command.Write, Keys: command.TwoKeys, Group: "list", Run: h.moveOne,
			Syntax: moveSyntax, Summary: "Moves an element from an end of one list to an end of another, or of the same."},
		{Name: "blmove", Arity: 6, Flags: command.Write | command.Blocking, Keys: command.TwoKeys, Group: "list", Run: h.moveOne,
			Syntax: moveSyntax + " timeout", Summary: "Like LMOVE, but waits up to timeout seconds (0: for ever) for an element."},
		{Name: "rpoplpush", Arity: 3, Flags: command.Write, Keys: command.TwoKeys, Group: "list", Run: h.moveRightToLeft,
			Syntax: "source destination", Summary: "The same as LMOVE with RIGHT LEFT."},
		{Name: "brpoplpush", Arity: 4, Flags: command.Write | command.Blocking, Keys: command.TwoKeys, Group: "list", Run: h.moveRightToLeft,
			Syntax: "source destination timeout", Summary: "The same as BLMOVE with RIGHT LEFT."},
		{Name: "lmovem", Arity: -5, Flags: command.Write, Keys: command.TwoKeys, Group: "list", Run: h.moveMany,
			Syntax: moveSyntax + " " + howManySyntax, Summary: "Moves up to, or exactly, count elements: pushed one by one (OBO), or keeping their order (BULK)."},
		{Name: "blmovem", Arity: -6, Flags: command.Write | command.Blocking, Keys: command.TwoKeys, Group: "list", Run: h.moveMany,
			Syntax: moveSyntax + " timeout " + howManySyntax, Summary: "Like LMOVEM, but waits up to timeout seconds (0: for ever) for enough elements."},
	}}
}
