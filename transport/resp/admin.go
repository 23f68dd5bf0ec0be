package resp

import (
	"context"
	"net"

	"raftlist/fsm/reply"
)

// Admin answers a command that the node implements. It writes its reply to out, or returns
// an error to be sent as one. A long answer calls flush as it goes, which waits for the client.
type Admin func(ctx context.Context, args [][]byte, out *reply.Writer, flush func() error) error

// Offer binds a subcommand of RAFTLIST. Call it before Serve.
func (s *Server) Offer(subcommand string, admin Admin) {
	s.bindings.find([]byte("raftlist")).subcommands[subcommand].run = func(c *connection, args [][]byte) {
		err := admin(s.stopping, args[2:], &c.out, func() error {
			if c.flush(); c.closing || c.socket.AwaitUnsentBelow(roundBytes) != nil {
				return net.ErrClosed
			}
			return nil
		})
		if err != nil {
			c.out.Error("ERR " + err.Error())
		}
	}
}
