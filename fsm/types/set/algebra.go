package set

import (
	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
	"raftlist/fsm/types/collection"
)

// combined applies an operation to the named sets, or answers with an error.
func combined(c *command.Call, operation collection.Operation, names [][]byte) (members []collection.Scored, ok bool) {
	operands, ok := collection.FindOperands[*setValue](c, names)
	if !ok {
		return nil, false
	}
	return operation.Apply(c, operands, collection.Sum)
}

func listCombined(operation collection.Operation) func(*command.Call) {
	return func(c *command.Call) {
		if members, ok := combined(c, operation, c.Args[1:]); ok {
			c.Out.Set(len(members))
			for i := 0; i < len(members) && !c.ReplyFull(); i++ {
				c.Out.BulkString(members[i].Member)
			}
		}
	}
}

func storeCombined(operation collection.Operation) func(*command.Call) {
	return func(c *command.Call) {
		members, ok := combined(c, operation, c.Args[2:])
		if !ok {
			return
		}
		collection.Store(c, members, collection.TableCost, memberCost, func() keyspace.Value {
			set := newSet()
			for _, e := range members {
				set.add(e.Member)
			}
			return set
		})
	}
}

func countCommon(c *command.Call) {
	keys, ok := c.Count(1, c.Args[1], command.ErrNoKeys)
	if !ok {
		return
	}
	args := c.Args[2:]
	if keys > len(args) {
		c.Out.Error("ERR Number of keys can't be greater than number of args")
		return
	}
	limit, ok := collection.ReadLimit(c, args[keys:])
	if !ok {
		return
	}
	if operands, ok := collection.FindOperands[*setValue](c, args[:keys]); ok {
		collection.CountCommon(c, operands, limit)
	}
}
