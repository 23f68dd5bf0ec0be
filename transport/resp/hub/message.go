package hub

import (
	"raftlist/fsm/pubsub"
	"raftlist/fsm/reply"
)

// messageBytes is what a waiting message costs beside its texts.
const messageBytes = 64

// Message is what was published, for one subscription. Subscribers share its texts.
type Message struct {
	kind                      pubsub.TopicKind
	pattern, channel, message string
}

func (m Message) size() int { return messageBytes + len(m.pattern) + len(m.channel) + len(m.message) }

// Render writes the message as its subscriber gets it.
func (m Message) Render(out *reply.Writer) {
	switch m.kind {
	case pubsub.ByPattern:
		StartPush(out, 4, "pmessage")
		out.BulkString(m.pattern)
	case pubsub.ByShard:
		StartPush(out, 3, "smessage")
	default:
		StartPush(out, 3, "message")
	}
	out.BulkString(m.channel)
	out.BulkString(m.message)
}

// StartPush starts a notice of fewer than ten items, of which the first is its kind.
func StartPush(out *reply.Writer, items byte, kind string) {
	if out.RESP3 {
		out.Raw([]byte{'>', '0' + items, '\r', '\n'})
	} else {
		out.Array(int(items))
	}
	out.BulkString(kind)
}
