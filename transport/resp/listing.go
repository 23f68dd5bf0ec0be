package resp

import (
	"fmt"
	"time"

	"raftlist/fsm/pubsub"
)

// maxLabelBytes bounds what each connection can add to CLIENT LIST.
const maxLabelBytes = 4 << 10

// profile is what a client has set for its connection.
type profile struct {
	name, library, libraryVersion string
	db                            int
	readOnly, tracking            bool
	last                          *binding
}

// listing is what other connections may see of one.
type listing struct {
	profile
	active              time.Time
	protocol, footprint int
	input, inputFree    int
	channels, patterns  int
	// queued is -1 outside a transaction.
	queued, queuedBytes int
}

// publish must not be called while a wait's goroutine has the input.
func (c *connection) publish() {
	shown := listing{profile: c.profile, active: time.Now(), protocol: c.protocol(), footprint: c.footprint(), queued: -1}
	shown.input, shown.inputFree = c.input.Buffered(), c.input.Footprint()-c.input.Buffered()
	shown.channels, shown.patterns = c.subscriber.count(pubsub.ByChannel), c.subscriber.count(pubsub.ByPattern)
	if t := &c.transaction; t.open {
		shown.queued, shown.queuedBytes = len(t.queued), t.bytes
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shown = shown
}

func (c *connection) listing() listing {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.shown
}

// describe returns the connection's line of CLIENT LIST, in any goroutine.
func (c *connection) describe() string {
	shown := c.listing()
	flags, last, unsent := "", "NULL", c.socket.Unsent()
	for i, set := range []bool{shown.channels+shown.patterns > 0, shown.queued >= 0, c.wait.Load() != nil, shown.tracking, shown.readOnly} {
		if set {
			flags += "Pxbtr"[i : i+1]
		}
	}
	if flags == "" {
		flags = "N"
	}
	if shown.last != nil {
		last = shown.last.Name
	}
	// Arguments lie in the input buffer and replies in one queue, but parsers expect the fields for them.
	return fmt.Sprintf("id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=0 multi=%d "+
		"qbuf=%d qbuf-free=%d argv-mem=0 multi-mem=%d obl=0 oll=0 omem=%d tot-mem=%d cmd=%s user=default resp=%d lib-name=%s lib-ver=%s\n",
		c.id, c.socket.RemoteAddr(), c.socket.LocalAddr(), shown.name, secondsSince(c.opened), secondsSince(shown.active), flags, shown.db,
		shown.channels, shown.patterns, shown.queued, shown.input, shown.inputFree, shown.queuedBytes, unsent, shown.footprint+shown.queuedBytes+unsent, last, shown.protocol, shown.library, shown.libraryVersion)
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
