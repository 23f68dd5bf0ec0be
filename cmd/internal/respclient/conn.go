// Package respclient is a small RESP client for tools and tests. It never
// retries or reconnects, so what a caller sees is what the server did.
package respclient

import (
	"bufio"
	"context"
	"net"
	"strconv"
	"strings"
)

// Conn is one connection. Its deadlines and Write, for raw bytes and
// pipelines, are those of net.Conn.
type Conn struct {
	net.Conn
	reader *bufio.Reader
}

// Dial connects to addr. A deadline of ctx becomes the connection's deadline.
func Dial(ctx context.Context, addr string) (*Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	_ = conn.SetDeadline(deadline) // fails only once closed
	return &Conn{Conn: conn, reader: bufio.NewReaderSize(conn, 16<<10)}, nil
}

// AppendCommand appends the encoding of one command to buf.
func AppendCommand(buf []byte, args ...string) []byte {
	buf = appendHeader(buf, Array, len(args))
	for _, arg := range args {
		buf = appendHeader(buf, Bulk, len(arg))
		buf = append(append(buf, arg...), "\r\n"...)
	}
	return buf
}

func appendHeader(buf []byte, kind Kind, length int) []byte {
	return append(strconv.AppendInt(append(buf, byte(kind)), int64(length), 10), "\r\n"...)
}

// Send writes one command without waiting for its reply.
func (c *Conn) Send(args ...string) error {
	_, err := c.Write(AppendCommand(nil, args...))
	return err
}

// Receive reads the next reply. An error reply is returned as a ServerError.
func (c *Conn) Receive() (Reply, error) {
	var reply Reply
	err := c.ReceiveInto(&reply)
	return reply, err
}

// ReceiveInto is Receive, reusing the memory of an earlier reply.
func (c *Conn) ReceiveInto(reply *Reply) error {
	if err := reply.read(c.reader); err != nil {
		return err
	}
	if reply.Kind == Error {
		return ServerError(reply.Text)
	}
	return nil
}

// Do sends one command and reads its reply.
func (c *Conn) Do(args ...string) (Reply, error) {
	if err := c.Send(args...); err != nil {
		return Reply{}, err
	}
	return c.Receive()
}

// Once runs one command on a connection of its own, giving up when ctx ends.
func Once(ctx context.Context, addr string, args ...string) (Reply, error) {
	conn, err := Dial(ctx, addr)
	if err != nil {
		return Reply{}, err
	}
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	return conn.Do(args...)
}

// Info returns the fields of one section of INFO.
func Info(ctx context.Context, addr, section string) (map[string]string, error) {
	reply, err := Once(ctx, addr, "INFO", section)
	if err != nil {
		return nil, err
	}
	fields := make(map[string]string)
	for line := range strings.Lines(string(reply.Text)) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			fields[name] = value
		}
	}
	return fields, nil
}
