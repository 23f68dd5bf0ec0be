package stream

import (
	"fmt"

	"raftlist/fsm/command"
	"raftlist/fsm/keyspace"
)

const errKeyRequired = "ERR The XGROUP subcommand requires the key to exist. " +
	"Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically."

// groupOptions are those of XGROUP CREATE and SETID.
type groupOptions struct {
	makeStream bool
	read       int64
}

func readGroupOptions(c *command.Call, creating bool) (o groupOptions, ok bool) {
	o.read = unknown
	for options := c.Args[5:]; len(options) > 0; {
		switch {
		case creating && command.IsWord(options[0], "mkstream"):
			o.makeStream, options = true, options[1:]
		case len(options) >= 2 && command.IsWord(options[0], "entriesread"):
			if o.read, ok = c.Integer(options[1]); !ok {
				return o, false
			}
			if options = options[2:]; o.read < unknown {
				c.Out.Error("ERR value for ENTRIESREAD must be positive or -1")
				return o, false
			}
		default:
			refuseOptions(c)
			return o, false
		}
	}
	return o, true
}

// cursorAt does not let a group have read more than was ever added.
func (o groupOptions) cursorAt(id entryID, s counters) cursor {
	if o.read != unknown && uint64(o.read) > uint64(s.added) {
		return cursor{id, s.added}
	}
	return cursor{id, o.read}
}

// namedGroup returns the group that a subcommand names. It returns a nil group if it has answered.
func namedGroup(c *command.Call, missingKey string) (*keyspace.Item, *group) {
	item, g, ok := findGroup(c, c.Args[2], c.Args[3])
	switch {
	case !ok:
	case item == nil:
		c.Out.Error(missingKey)
	case g == nil:
		c.Out.Error(fmt.Sprintf("NOGROUP No such consumer group '%s' for key name '%s'", upToNul(c.Args[3]), upToNul(c.Args[2])))
	}
	return item, g
}

func createGroup(c *command.Call) {
	const mostArguments = 8
	o, ok := readGroupOptions(c, true)
	if !ok {
		return
	}
	item, existing, ok := findGroup(c, c.Args[2], c.Args[3])
	var known counters
	switch {
	case !ok:
		return
	case item == nil && !o.makeStream:
		c.Out.Error(errKeyRequired)
		return
	case len(c.Args) > mostArguments:
		refuseOptions(c)
		return
	case item != nil:
		known = streamOf(item).counters
	}
	id := known.last
	if string(c.Args[4]) != "$" {
		if id, ok = readID(c, c.Args[4]); !ok {
			return
		}
	}
	switch {
	case existing != nil:
		c.Out.Error("BUSYGROUP Consumer Group name already exists")
		return
	case item == nil:
		item = c.Put(c.Key(c.Args[2]), newStream())
	default:
		item = c.Keys.Amend(item)
	}
	c.WeighChange(2 * changeSteps)
	streamOf(item).weighSeek(c, id)
	streamOf(item).addGroup(newGroup(string(c.Args[3]), o.cursorAt(id, known)))
	c.Out.OK()
}

func setGroupID(c *command.Call) {
	const mostArguments = 7
	o, ok := readGroupOptions(c, false)
	if !ok {
		return
	}
	item, g := namedGroup(c, errKeyRequired)
	if g == nil {
		return
	}
	if len(c.Args) > mostArguments {
		refuseOptions(c)
		return
	}
	id := streamOf(item).last
	if string(c.Args[4]) != "$" {
		if id, ok = readBound(c, c.Args[4], 0); !ok {
			return
		}
	}
	e := editGroup(c, item, g)
	c.WeighChange(e.pendingSteps() * e.removeReturned(everything))
	e.stream.weighSeek(c, id) // The group's reads go in order from here, so they count none.
	e.setCursor(o.cursorAt(id, e.stream.counters))
	c.Wake(item)
	c.Out.OK()
}

func destroyGroup(c *command.Call) {
	switch item, g, ok := findGroup(c, c.Args[2], c.Args[3]); {
	case !ok:
	case item == nil:
		c.Out.Error(errKeyRequired)
	case g == nil:
		c.Out.Int(0)
	default:
		c.WeighChange(changeSteps)
		item = c.Keys.Amend(item)
		streamOf(item).removeGroup(g.name)
		c.Wake(item)
		c.Out.Int(1)
	}
}

func createConsumer(c *command.Call) {
	if item, g := namedGroup(c, errKeyRequired); g != nil {
		isNew := findConsumer(c, g, c.Args[4]) == nil
		if isNew {
			join(c, editGroup(c, item, g), c.Args[4])
		}
		c.Out.Bool(isNew)
	}
}

func deleteConsumer(c *command.Call) {
	item, g := namedGroup(c, errKeyRequired)
	if g == nil {
		return
	}
	var pending int
	if who := findConsumer(c, g, c.Args[4]); who != nil {
		pending = who.pending.Len()
		c.WeighChange(pending * g.pendingSteps())
		editGroup(c, item, g).removeConsumer(who.serial)
	}
	c.Out.Int(int64(pending))
}
