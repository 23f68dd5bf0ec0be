package wait

import (
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

// TimeoutAt reads the timeout that only the blocking form of a command has.
func TimeoutAt(c *command.Call, position int) (millis int64, ok bool) {
	if !c.Row.Is(command.Blocking) {
		return 0, true
	}
	return Timeout(c, c.Args[position])
}

// PopArguments reads those of LMPOP or ZMPOP, or of their blocking forms, from numkeys on.
func PopArguments[End any](c *command.Call, parseEnd func([]byte) (End, bool)) (names [][]byte, end End, count int, ok bool) {
	args := c.Args[c.Row.Keys.CountAt:]
	keys, ok := c.Count(1, args[0], command.ErrNoKeys)
	if !ok {
		return nil, end, 0, false
	}
	if keys > len(args)-2 {
		c.Out.Error(command.ErrSyntax)
		return nil, end, 0, false
	}
	names, options, count := args[1:1+keys], args[2+keys:], 1
	end, ok = parseEnd(args[1+keys])
	if ok && len(options) >= 2 && command.IsWord(options[0], "count") {
		if count, ok = c.Count(1, options[1], command.ErrNoCount); !ok {
			return nil, end, 0, false
		}
		options = options[2:]
	}
	if ok = ok && len(options) == 0; !ok {
		c.Out.Error(command.ErrSyntax)
	}
	return names, end, count, ok
}

// First returns the first of the named items that has elements to pop. If it returns nil, it has answered or waits.
func First(c *command.Call, kind keyspace.Kind, names [][]byte, timeoutMillis int64) *keyspace.Item {
	blocking := c.Row.Is(command.Blocking)
	for _, name := range names {
		item, ok := c.FindToTake(name, kind)
		if !ok {
			return nil
		}
		if item == nil {
			continue
		}
		if blocking && c.MustYield(item) {
			break
		}
		return item
	}
	if blocking && c.MayWait() {
		c.Wait(names, kind, 1, timeoutMillis)
	} else {
		c.Out.NullArray()
	}
	return nil
}
