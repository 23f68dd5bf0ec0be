package fsm

import "raftlist/fsm/reply"

// RepliesSince returns what a run, or ReadLocally, has rendered since a mark. Either
// stops at runReplyBytes, so all that can be in the tail is the rest of the last reply.
func RepliesSince(out *reply.Writer, mark reply.Mark) (replies []byte, tail reply.Tail) {
	return out.Split(mark, 2*runReplyBytes) // A long integer takes more bytes than it counts for.
}
