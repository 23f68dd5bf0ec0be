package commands

import (
	"context"
	"fmt"

	"raftlist/fsm/reply"
)

// role says master on every node, since each takes writes.
func role(c *Call, _ [][]byte) {
	c.Out.Array(3)
	c.Out.BulkString("master")
	c.Out.Int(int64(c.Node.cluster.Status().AppliedIndex))
	c.Out.Array(0)
}

// functionFlush has nothing to do, as no function can be loaded.
func functionFlush(c *Call, args [][]byte) {
	switch {
	case len(args) > 3:
		c.Out.Error(subcommandSyntaxError(args))
	case len(args) == 3 && keyword(args[2]) != "sync" && keyword(args[2]) != "async":
		c.Out.Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	default:
		c.Out.OK()
	}
}

func digest(c *Call, _ [][]byte) {
	index, digest := c.Node.cluster.Digest()
	c.Out.Array(2)
	c.Out.Int(int64(index))
	c.Out.BulkString(fmt.Sprintf("%016x", digest))
}

// Admin answers a command that is implemented outside this package. It writes its reply to out, or returns
// an error to be sent as one. A long answer calls flush as it goes, which waits for the client.
type Admin func(ctx context.Context, args [][]byte, out *reply.Writer, flush func() error) error

// Offer binds a subcommand of RAFTLIST, which will run with ctx.
func (t *Table) Offer(ctx context.Context, subcommand string, admin Admin) {
	t.Find("raftlist").subcommands[subcommand].run = func(c *Call, args [][]byte) {
		if err := admin(ctx, args[2:], c.Out, c.Pipeline.Stream); err != nil {
			c.Out.Error("ERR " + err.Error())
		}
	}
}
