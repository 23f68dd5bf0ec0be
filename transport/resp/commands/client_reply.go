package commands

// ReplyMode is what CLIENT REPLY has set.
type ReplyMode uint8

const (
	repliesOn ReplyMode = iota
	repliesOff
	skipNextReply
)

// MutesNext is called as each command arrives, and reports whether that one gets no reply.
func (m *ReplyMode) MutesNext() bool {
	muted := *m != repliesOn
	if *m == skipNextReply {
		*m = repliesOn
	}
	return muted
}

func clientReply(c *Call, args [][]byte) {
	switch keyword(args[2]) {
	case "on":
		c.Profile.Replies, c.Out.Discard = repliesOn, false
		c.Out.OK()
	case "off":
		c.Profile.Replies = repliesOff
	case "skip":
		if c.Profile.Replies == repliesOn {
			c.Profile.Replies = skipNextReply
		}
	default:
		c.Out.Error(errSyntax)
	}
}
