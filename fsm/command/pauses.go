package command

import "raftlist/fsm/keyspace"

// Pauses know which values keep their elements from consumers.
type Pauses interface {
	// Paused also returns the steps that it took.
	Paused(*keyspace.Item) (paused bool, steps int)
}

// FindToTake is FindKind for a pop, move or take, to which a paused value is missing.
func (c *Call) FindToTake(name []byte, kind keyspace.Kind) (item *keyspace.Item, ok bool) {
	if item, ok = c.FindKind(name, kind); item == nil {
		return nil, ok
	}
	paused, steps := c.env.Pauses.Paused(item)
	if c.Weigh(steps); paused {
		return nil, true
	}
	return item, true
}

// SteersQueues gives the rule of that name.
func (c *Call) SteersQueues() bool { return c.rules.SteersQueues }
