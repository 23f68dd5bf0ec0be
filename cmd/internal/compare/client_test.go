//go:build external

package compare

import (
	"bufio"
	"fmt"
	"net"
	"strconv"
	"time"

	"raftlist/cmd/internal/respclient"
)

// socket is a connection to one of the servers.
type socket struct {
	episode *episode
	server  string
	conn    net.Conn
	in      *bufio.Reader
}

func (e *episode) dial(server, addr string) socket {
	conn, err := net.DialTimeout("tcp", addr, patience)
	check(e.t, err)
	e.t.Cleanup(func() { _ = conn.Close() })
	return socket{e, server, conn, bufio.NewReader(conn)}
}

func (s socket) write(request []byte) {
	check(s.episode.t, s.conn.SetWriteDeadline(time.Now().Add(patience)))
	_, err := s.conn.Write(request)
	check(s.episode.t, err)
}

func (s socket) read(to command) reply {
	check(s.episode.t, s.conn.SetReadDeadline(time.Now().Add(patience)))
	r, err := readReply(s.in)
	if err != nil {
		s.episode.fail("%s did not answer %.80q: %v", s.server, to, err)
	}
	return r
}

func (s socket) ask(c ...string) reply {
	s.write(respclient.AppendCommand(nil, c...))
	return s.read(c)
}

// client is a connection to each server, both of which are sent the same bytes.
type client struct {
	*episode
	name            string
	redis, raftlist socket
	redisID         string
	queued          []command
}

func (e *episode) connect(name string) *client {
	c := &client{episode: e, name: name, redis: e.dial("Redis", e.servers.redis), raftlist: e.dial("raftlist", e.servers.raftlist)}
	c.redisID = strconv.FormatInt(c.redis.ask("CLIENT", "ID").number(), 10)
	if e.IntN(2) == 0 {
		c.name += " (RESP3)"
		c.redis.ask("HELLO", "3")
		c.raftlist.ask("HELLO", "3")
	}
	return c
}

func (c *client) do(commands ...command) {
	c.send(commands...)
	for _, each := range commands {
		c.receive(each)
	}
}

func (c *client) send(commands ...command) {
	var request []byte
	for _, each := range commands {
		if c.IntN(8) == 0 {
			request = appendInline(request, each)
		} else {
			request = respclient.AppendCommand(request, each...)
		}
	}
	c.redis.write(request)
	c.raftlist.write(request)
}

func appendInline(request []byte, c command) []byte {
	request = append(request, c[0]...)
	for _, arg := range c[1:] {
		request = fmt.Appendf(request, " %q", arg) // Redis reads all the escapes that Go uses for these values.
	}
	return append(request, "\r\n"...)
}

func (c *client) receive(sent command) {
	want, got := c.redis.read(sent), c.raftlist.read(sent)
	c.record("%s: %.40q gave %.80q", c.name, sent, want)
	c.compared++
	if !agree(sent, c.queued, want, got) {
		c.fail("the replies to %.80q differ\n   Redis: %.1000q\nraftlist: %.1000q", sent, want, got)
	}
	switch {
	case want.header == "+QUEUED\r\n":
		c.queued = append(c.queued, sent)
	case want.header == "+OK\r\n" && sent.name() == "multi":
		c.queued = nil
	}
}
