package queue

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"

	"raftlist/fsm/command"
)

// quoted shows the start of an argument in an error.
func quoted(arg []byte) string { return "'" + string(arg[:min(len(arg), 64)]) + "'" }

// readNumber reads a whole number in a range, or answers with an error that names it.
func readNumber(c *command.Call, name string, arg []byte, least, most int64) (n int64, ok bool) {
	if n, ok = command.ParseInt(arg); !ok || n < least || n > most {
		c.Out.Error(fmt.Sprintf("ERR %s must be a whole number from %d to %d, not %s", name, least, most, quoted(arg)))
		return 0, false
	}
	return n, true
}

// options reads the words that follow a queue command's fixed arguments. After it has answered with an error, none remain.
type options struct {
	c      *command.Call
	rest   [][]byte
	failed bool
}

func (o *options) more() bool { return len(o.rest) > 0 && !o.failed }

// word consumes the next argument if it is a word.
func (o *options) word(lowerWord string) bool {
	if !command.IsWord(o.rest[0], lowerWord) {
		return false
	}
	o.rest = o.rest[1:]
	return true
}

// value consumes the value of the option just read.
func (o *options) value(name string) (value []byte) {
	if len(o.rest) == 0 {
		o.fail("ERR " + name + " needs a value")
		return nil
	}
	value, o.rest = o.rest[0], o.rest[1:]
	return value
}

func (o *options) number(name string, least, most int64) (n int64) {
	if value := o.value(name); !o.failed {
		var ok bool
		n, ok = readNumber(o.c, name, value, least, most)
		o.failed = !ok
	}
	return n
}

func (o *options) unknown() {
	o.fail("ERR unknown option " + quoted(o.rest[0]) + "; the arguments are " + o.c.Row.Syntax)
}

func (o *options) fail(text string) {
	o.c.Out.Error(text)
	o.failed = true
}

// A receipt is the cluster's id in hexadecimal, a dash, and the lease's id.
const receiptPrefixBytes = 17

func (h *handlers) writeReceipt(c *command.Call, id uint64) {
	var cluster [8]byte
	binary.BigEndian.PutUint64(cluster[:], c.Cluster())
	c.Out.Bulk(strconv.AppendUint(append(hex.AppendEncode(h.spelling[:0], cluster[:]), '-'), id, 10))
}

// readReceipt returns the lease id in a receipt: 0, which no lease has, if it is another cluster's.
func readReceipt(c *command.Call, arg []byte) (id uint64, ok bool) {
	var cluster [8]byte
	prefix, counter, _ := bytes.Cut(bytes.TrimSpace(arg), []byte("-"))
	n, ok := command.ParseInt(counter)
	if ok = ok && len(prefix) == hex.EncodedLen(len(cluster)); ok {
		_, err := hex.Decode(cluster[:], prefix)
		ok = err == nil
	}
	if !ok {
		c.Out.Error("ERR " + quoted(arg) + " is not a receipt; give the second item of an entry that Q.TAKE returned")
	}
	if !ok || binary.BigEndian.Uint64(cluster[:]) != c.Cluster() {
		return 0, ok
	}
	return uint64(n), true
}
