package queue

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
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

// firstSyntax has that of the first version, whose errors quote it, for the commands that have gained options.
var firstSyntax = map[string]string{
	"q.push": "key element [DEDUP id] [DELAY milliseconds] [LEFT | RIGHT]",
	"q.nack": "key receipt [DELAY milliseconds]",
}

func (o *options) unknown() {
	syntax := o.c.Row.Syntax
	if !o.c.SteersQueues() {
		syntax = cmp.Or(firstSyntax[o.c.Row.Name], syntax)
	}
	o.fail("ERR unknown option " + quoted(o.rest[0]) + "; the arguments are " + syntax)
}

// newWord is word for an option that the first version lacks.
func (o *options) newWord(lowerWord string) bool { return o.c.SteersQueues() && o.word(lowerWord) }

// readPage reads the options of a listing, which follow its key.
func readPage(c *command.Call) (offset, count int, ok bool) {
	o := options{c: c, rest: c.Args[2:]}
	for count = 100; o.more(); {
		switch {
		case o.word("offset"):
			offset = int(o.number("OFFSET", 0, math.MaxInt32))
		case o.word("count"):
			count = int(o.number("COUNT", 1, maxTakeCount))
		default:
			o.unknown()
		}
	}
	return offset, count, !o.failed
}

func (o *options) fail(text string) {
	o.c.Out.Error(text)
	o.failed = true
}

// A receipt or handle is the cluster's id in hexadecimal, a dash, and the id of the hold or letter.
const receiptPrefixBytes = 17

func appendReceipt(text []byte, cluster, id uint64) []byte {
	var prefix [8]byte
	binary.BigEndian.PutUint64(prefix[:], cluster)
	return strconv.AppendUint(append(hex.AppendEncode(text, prefix[:]), '-'), id, 10)
}

func (h *handlers) writeReceipt(c *command.Call, id uint64) {
	c.Out.Bulk(appendReceipt(h.spelling[:0], c.Cluster(), id))
}

// parseReceipt returns the id in a receipt: 0, which nothing has, if it is another cluster's.
func parseReceipt(arg []byte, cluster uint64) (id uint64, ok bool) {
	var issuer [8]byte
	prefix, counter, _ := bytes.Cut(bytes.TrimSpace(arg), []byte("-"))
	n, ok := command.ParseInt(counter)
	if ok = ok && len(prefix) == hex.EncodedLen(len(issuer)); ok {
		_, err := hex.Decode(issuer[:], prefix)
		ok = err == nil
	}
	if !ok || binary.BigEndian.Uint64(issuer[:]) != cluster {
		return 0, ok
	}
	return uint64(n), true
}

// readReceipt is parseReceipt, but answers with an error if the argument is none.
func readReceipt(c *command.Call, arg []byte) (id uint64, ok bool) {
	if id, ok = parseReceipt(arg, c.Cluster()); !ok {
		c.Out.Error("ERR " + quoted(arg) + " is not a receipt; give the second item of an entry that Q.TAKE returned")
	}
	return id, ok
}

func refuseHandle(c *command.Call, arg []byte, listing string) {
	c.Out.Error("ERR " + quoted(arg) + " is not a handle; give the first item of an entry that " + listing + " returned")
}
