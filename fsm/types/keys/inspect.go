package keys

import (
	"raftlist/fsm/command"
)

var keyAfterSubcommand = command.Keys{First: 2, Last: 2, Step: 1}

func (k handlers) memoryUsage(c *command.Call) {
	for options := c.Args[3:]; len(options) > 0; options = options[2:] {
		if len(options) < 2 || !command.IsWord(options[0], "samples") {
			c.Out.Error(command.ErrSyntax)
			return
		}
		samples, ok := c.Integer(options[1])
		if !ok {
			return
		}
		if samples < 0 {
			c.Out.Error(command.ErrSyntax)
			return
		}
	}
	if item := c.Find(c.Args[2]); item != nil {
		c.Out.Int(item.Cost() + k.queues.BytesOf(item.Key))
	} else {
		c.Out.Null()
	}
}
