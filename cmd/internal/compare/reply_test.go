//go:build external

package compare

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// reply keeps every byte, where a client would make RESP2's two nulls and RESP3's one alike.
type reply struct {
	header, body string
	items        []reply
}

func readReply(in *bufio.Reader) (r reply, err error) {
	if r.header, err = in.ReadString('\n'); err != nil {
		return r, err
	}
	count := r.number()
	switch r.header[0] {
	case '$', '=':
		if count >= 0 {
			body := make([]byte, count+2)
			_, err = io.ReadFull(in, body)
			r.body = string(body)
		}
	case '%':
		count *= 2
		fallthrough
	case '*', '~', '>':
		for ; count > 0 && err == nil; count-- {
			var item reply
			item, err = readReply(in)
			r.items = append(r.items, item)
		}
	}
	return r, err
}

func (r reply) number() int64 {
	n, _ := strconv.ParseInt(strings.TrimSpace(r.header[1:]), 10, 64)
	return n
}

func (r reply) text() string { return strings.TrimSuffix(r.body, "\r\n") }

func (r reply) String() string {
	var all strings.Builder
	all.WriteString(r.header + r.body)
	for _, item := range r.items {
		all.WriteString(item.String())
	}
	return all.String()
}

func (r reply) sorted() reply {
	r.items = slices.SortedFunc(slices.Values(r.items), func(a, b reply) int { return strings.Compare(a.String(), b.String()) })
	return r
}

// clockSlackSeconds is how much later than the other a server may run a command.
const clockSlackSeconds = 10

// leeway says when two replies agree although they differ, because Redis leaves something undefined.
var leeway = map[string]func(c command, a, b reply) bool{
	"keys":        func(_ command, a, b reply) bool { return a.sorted().String() == b.sorted().String() },
	"scan":        sameScan,
	"time":        sameTime,
	"ttl":         within(clockSlackSeconds),
	"pttl":        within(clockSlackSeconds * 1000),
	"expiretime":  within(clockSlackSeconds),
	"pexpiretime": within(clockSlackSeconds * 1000),
}

func within(slack int64) func(command, reply, reply) bool {
	return func(_ command, a, b reply) bool {
		x, y := a.number(), b.number()
		return a.header[0] == ':' && b.header[0] == ':' && min(x, y) > 0 && max(x, y)-min(x, y) <= slack
	}
}

// sameScan compares the keys only of a scan that both servers finished in one step.
func sameScan(c command, a, b reply) bool {
	if len(a.items) != 2 || len(b.items) != 2 {
		return false
	}
	whole := c[1] == "0" && a.items[0].text() == "0" && b.items[0].text() == "0"
	return !whole || a.items[1].sorted().String() == b.items[1].sorted().String()
}

func sameTime(_ command, a, b reply) bool {
	var seconds [2]int64
	for i, r := range []reply{a, b} {
		var length, micros int
		if _, err := fmt.Sscanf(r.String(), "*2\r\n$10\r\n%d\r\n$%d\r\n%d\r\n", &seconds[i], &length, &micros); err != nil {
			return false
		}
	}
	return max(seconds[0]-seconds[1], seconds[1]-seconds[0]) <= clockSlackSeconds
}

// agree compares the replies to a command. For EXEC, queued is what it ran.
func agree(c command, queued []command, a, b reply) bool {
	if a.String() == b.String() {
		return true
	}
	if c.name() != "exec" {
		return leeway[c.name()] != nil && leeway[c.name()](c, a, b)
	}
	same := a.header == b.header && len(a.items) == len(queued)
	for i := 0; i < len(queued) && same; i++ {
		same = agree(queued[i], nil, a.items[i], b.items[i])
	}
	return same
}
