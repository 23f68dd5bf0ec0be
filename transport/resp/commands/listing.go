package commands

import (
	"cmp"
	"fmt"
	"net"
	"time"
)

// maxLabelBytes bounds what each connection can add to CLIENT LIST.
const maxLabelBytes = 4 << 10

// Client is any of the node's connections, as others see it.
type Client interface {
	Listing() Listing
	Kill()
}

// Listing is a connection's line of CLIENT LIST.
type Listing struct {
	Profile
	ID             uint64
	Remote, Local  net.Addr
	Opened, Active time.Time
	RESP3, Blocked bool
	// The memory of all buffers, the input that waits and the room behind it, and the unsent replies.
	Footprint, Input, InputFree, Unsent int
	Channels, Patterns, Shards          int
	// Queued is -1 outside a transaction.
	Queued, QueuedBytes int
}

func (l Listing) subscribed() bool { return l.Channels+l.Patterns+l.Shards > 0 }

func (l Listing) line() string {
	flags, last := "", "NULL"
	for i, set := range []bool{l.Monitoring, l.subscribed(), l.Queued >= 0, l.Blocked, l.Tracking, l.ReadOnly, l.NoEvict, l.NoTouch} {
		if set {
			flags += "OPxbtreT"[i : i+1]
		}
	}
	if l.Last != nil {
		last = l.Last.Name
	}
	// Arguments lie in the input buffer and replies in one queue, but parsers expect the fields for them.
	return fmt.Sprintf("id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=%d multi=%d "+
		"qbuf=%d qbuf-free=%d argv-mem=0 multi-mem=%d obl=0 oll=0 omem=%d tot-mem=%d cmd=%s user=default resp=%d lib-name=%s lib-ver=%s\n",
		l.ID, l.Remote, l.Local, l.Name, secondsSince(l.Opened), secondsSince(l.Active), cmp.Or(flags, "N"), l.DB, l.Channels, l.Patterns, l.Shards, l.Queued,
		l.Input, l.InputFree, l.QueuedBytes, l.Unsent, l.Footprint+l.QueuedBytes+l.Unsent, last, protocol(l.RESP3), l.Library, l.LibraryVersion)
}

func secondsSince(t time.Time) int64 { return int64(time.Since(t) / time.Second) }

// checkLabel keeps a client's text from posing as more fields or lines of CLIENT LIST.
func checkLabel(what string, label []byte) (problem string) {
	if len(label) > maxLabelBytes {
		return fmt.Sprintf("ERR %s cannot be longer than %d bytes.", what, maxLabelBytes)
	}
	for _, b := range label {
		if b < '!' || b > '~' {
			return "ERR " + what + " cannot contain spaces, newlines or special characters."
		}
	}
	return ""
}
