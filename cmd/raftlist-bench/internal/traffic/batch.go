package traffic

import (
	"fmt"
	"time"

	"raftlist/cmd/internal/respclient"
	"raftlist/cmd/raftlist-bench/internal/rig"
)

// expected describes a right reply.
type expected struct {
	kind     respclient.Kind
	number   int    // an integer's value, or an array's length
	text     string // a string, or the first item of an array
	kindOnly bool
}

func integer(n int) expected      { return expected{kind: respclient.Integer, number: n} }
func bulk(text string) expected   { return expected{kind: respclient.Bulk, text: text} }
func status(text string) expected { return expected{kind: respclient.Status, text: text} }

// array leaves the first item open if first is empty.
func array(length int, first string) expected {
	return expected{kind: respclient.Array, number: length, text: first}
}

// some is for a value that depends on what other clients have done.
func some(kind respclient.Kind) expected { return expected{kind: kind, kindOnly: true} }

func (e expected) matches(reply *respclient.Reply) bool {
	switch {
	case reply.Kind != e.kind:
		return false
	case e.kindOnly:
		return true
	case e.kind == respclient.Integer:
		return reply.Int == int64(e.number)
	case e.kind == respclient.Array:
		return len(reply.Items) == e.number && (e.text == "" || reply.Items[0].String() == e.text)
	default:
		return string(reply.Text) == e.text
	}
}

// batch is a pipeline being put together, with the replies that it must get.
type batch struct {
	encoded []byte
	names   []string
	wanted  []expected
	reply   respclient.Reply
}

func (b *batch) add(want expected, args ...string) {
	b.encoded = respclient.AppendCommand(b.encoded, args...)
	b.names, b.wanted = append(b.names, args[0]), append(b.wanted, want)
}

// exchange sends the commands, checks their replies and empties the batch.
func (b *batch) exchange(conn *respclient.Conn) error {
	if _, err := conn.Write(b.encoded); err != nil {
		return err
	}
	for i, want := range b.wanted {
		if err := conn.ReceiveInto(&b.reply); err != nil {
			return fmt.Errorf("%s: %w", b.names[i], err)
		}
		if !want.matches(&b.reply) {
			return WrongReply(b.names[i], b.reply)
		}
	}
	b.encoded, b.names, b.wanted = b.encoded[:0], b.names[:0], b.wanted[:0]
	return nil
}

// exchangeInTime is exchange with a deadline of its own.
func (b *batch) exchangeInTime(conn *respclient.Conn) error {
	if err := conn.SetDeadline(time.Now().Add(rig.ReplyTimeout)); err != nil {
		return err
	}
	return b.exchange(conn)
}
