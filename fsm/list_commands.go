package fsm

import "raftlist/fsm/deque"

var (
	sourceAndDestination = Keys{First: 1, Last: 2, Step: 1}
	keysBeforeTimeout    = Keys{First: 1, Last: -2, Step: 1}
)

const (
	moveSyntax    = "source destination <LEFT | RIGHT> <LEFT | RIGHT>"
	howManySyntax = "[<COUNT count | EXACTLY count> <OBO | BULK>]"
	popManySyntax = "numkeys key [key ...] <LEFT | RIGHT> [COUNT count]"
)

var listCommands = []*Command{
	{Name: "lpush", Arity: -3, Flags: Write | Grows | Fast, Keys: oneKey, Group: "list", run: listPush(deque.Left, true),
		Syntax: "key element [element ...]", Summary: "Adds each element in turn at the left of a list, creating it if need be."},
	{Name: "rpush", Arity: -3, Flags: Write | Grows | Fast, Keys: oneKey, Group: "list", run: listPush(deque.Right, true),
		Syntax: "key element [element ...]", Summary: "Adds each element in turn at the right of a list, creating it if need be."},
	{Name: "lpushx", Arity: -3, Flags: Write | Grows | Fast, Keys: oneKey, Group: "list", run: listPush(deque.Left, false),
		Syntax: "key element [element ...]", Summary: "Like LPUSH, but leaves a missing list missing."},
	{Name: "rpushx", Arity: -3, Flags: Write | Grows | Fast, Keys: oneKey, Group: "list", run: listPush(deque.Right, false),
		Syntax: "key element [element ...]", Summary: "Like RPUSH, but leaves a missing list missing."},
	{Name: "linsert", Arity: 5, Flags: Write | Grows, Keys: oneKey, Group: "list", run: listInsert,
		Syntax: "key <BEFORE | AFTER> pivot element", Summary: "Adds an element beside the leftmost one that equals pivot."},
	{Name: "lset", Arity: 4, Flags: Write | Grows, Keys: oneKey, Group: "list", run: listSet,
		Syntax: "key index element", Summary: "Overwrites the element at an index."},
	{Name: "ltrim", Arity: 4, Flags: Write, Keys: oneKey, Group: "list", run: listTrim,
		Syntax: "key start stop", Summary: "Keeps only the elements from start to stop, both included."},
	{Name: "lrem", Arity: 4, Flags: Write, Keys: oneKey, Group: "list", run: listRemove,
		Syntax: "key count element", Summary: "Removes count equal elements: from the left, from the right if negative, or all if 0."},

	{Name: "llen", Arity: 2, Flags: ReadOnly | Fast, Keys: oneKey, Group: "list", run: listLength,
		Syntax: "key", Summary: "Counts the elements of a list."},
	{Name: "lindex", Arity: 3, Flags: ReadOnly, Keys: oneKey, Group: "list", run: listIndex,
		Syntax: "key index", Summary: "Reads one element. Index 0 is the leftmost, and -1 the rightmost."},
	{Name: "lrange", Arity: 4, Flags: ReadOnly, Keys: oneKey, Group: "list", run: listRange,
		Syntax: "key start stop", Summary: "Reads the elements from start to stop, both included."},
	{Name: "lpos", Arity: -3, Flags: ReadOnly, Keys: oneKey, Group: "list", run: listPositions,
		Syntax: "key element [RANK rank] [COUNT count] [MAXLEN length]", Summary: "Finds where an element is in a list."},

	{Name: "lpop", Arity: -2, Flags: Write | Fast, Keys: oneKey, Group: "list", run: listPop(deque.Left), undo: undoPop(deque.Left),
		Syntax: "key [count]", Summary: "Takes one element, or up to count, from the left of a list."},
	{Name: "rpop", Arity: -2, Flags: Write | Fast, Keys: oneKey, Group: "list", run: listPop(deque.Right), undo: undoPop(deque.Right),
		Syntax: "key [count]", Summary: "Takes one element, or up to count, from the right of a list."},
	{Name: "blpop", Arity: -3, Flags: Write | Blocking, Keys: keysBeforeTimeout, Group: "list", run: listBlockingPop(deque.Left), undo: undoBlockingPop(deque.Left),
		Syntax: "key [key ...] timeout", Summary: "Takes the leftmost element of the first list that has one, waiting up to timeout seconds (0: for ever)."},
	{Name: "brpop", Arity: -3, Flags: Write | Blocking, Keys: keysBeforeTimeout, Group: "list", run: listBlockingPop(deque.Right), undo: undoBlockingPop(deque.Right),
		Syntax: "key [key ...] timeout", Summary: "Takes the rightmost element of the first list that has one, waiting up to timeout seconds (0: for ever)."},
	{Name: "lmpop", Arity: -4, Flags: Write, Keys: Keys{CountAt: 1}, Group: "list", run: listPopMany, undo: undoPopMany(1),
		Syntax: popManySyntax, Summary: "Takes up to count elements from the first list that has any."},
	{Name: "blmpop", Arity: -5, Flags: Write | Blocking, Keys: Keys{CountAt: 2}, Group: "list", run: listPopMany, undo: undoPopMany(2),
		Syntax: "timeout " + popManySyntax, Summary: "Like LMPOP, but waits up to timeout seconds (0: for ever) for an element."},

	{Name: "lmove", Arity: 5, Flags: Write, Keys: sourceAndDestination, Group: "list", run: listMove,
		Syntax: moveSyntax, Summary: "Moves an element from an end of one list to an end of another, or of the same."},
	{Name: "blmove", Arity: 6, Flags: Write | Blocking, Keys: sourceAndDestination, Group: "list", run: listMove,
		Syntax: moveSyntax + " timeout", Summary: "Like LMOVE, but waits up to timeout seconds (0: for ever) for an element."},
	{Name: "rpoplpush", Arity: 3, Flags: Write, Keys: sourceAndDestination, Group: "list", run: listMoveRightToLeft,
		Syntax: "source destination", Summary: "The same as LMOVE with RIGHT LEFT."},
	{Name: "brpoplpush", Arity: 4, Flags: Write | Blocking, Keys: sourceAndDestination, Group: "list", run: listMoveRightToLeft,
		Syntax: "source destination timeout", Summary: "The same as BLMOVE with RIGHT LEFT."},
	{Name: "lmovem", Arity: -5, Flags: Write, Keys: sourceAndDestination, Group: "list", run: listMoveMany,
		Syntax: moveSyntax + " " + howManySyntax, Summary: "Moves up to, or exactly, count elements: pushed one by one (OBO), or keeping their order (BULK)."},
	{Name: "blmovem", Arity: -6, Flags: Write | Blocking, Keys: sourceAndDestination, Group: "list", run: listMoveMany,
		Syntax: moveSyntax + " timeout " + howManySyntax, Summary: "Like LMOVEM, but waits up to timeout seconds (0: for ever) for enough elements."},
}
