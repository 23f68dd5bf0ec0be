// Package respclient is a small RESP client for tools and tests. It never
// retries or reconnects, so what a caller sees is what the server did.
package respclient

import (
	"bufio"
	"context"
	"crypto/tls"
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

// Dialer is how to get into a server. The zero value uses neither a password nor TLS.
type Dialer struct {
	Password string
	TLS      *tls.Config
}

// Dial is Dialer.Dial with no password and no TLS.
func Dial(ctx context.Context, addr string) (*Conn, error) { return Dialer{}.Dial(ctx, addr) }

// Dial connects to addr and authenticates. A deadline of ctx becomes the connection's deadline.
func (d Dialer) Dial(ctx context.Context, addr string) (*Conn, error) {
	dial := new(net.Dialer).DialContext
	if d.TLS != nil {
		dial = (&tls.Dialer{Config: d.TLS}).DialContext
	}
	socket, err := dial(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	_ = socket.SetDeadline(deadline) // fails only once closed
	conn := &Conn{Conn: socket, reader: bufio.NewReaderSize(socket, 16<<10)}
	if d.Password != "" {
		if _, err := conn.doUntil(ctx, "AUTH", d.Password); err != nil {
			_ = conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

// AppendCommand appends the encoding of one command to buf.
func AppendCommand(buf []byte, args ...string) []byte {
	buf = AppendHeader(buf, Array, len(args))
	for _, arg := range args {
		buf = AppendHeader(buf, Bulk, len(arg))
		buf = append(append(buf, arg...), "\r\n"...)
	}
	return buf
}

// AppendHeader appends the line that opens an array or a string, for a caller that encodes in place.
func AppendHeader(buf []byte, kind Kind, length int) []byte {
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

// doUntil is Do, and hangs up if ctx ends first.
func (c *Conn) doUntil(ctx context.Context, args ...string) (Reply, error) {
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	return c.Do(args...)
}

// Once is Dialer.Once with no password and no TLS.
func Once(ctx context.Context, addr string, args ...string) (Reply, error) {
	return Dialer{}.Once(ctx, addr, args...)
}

// Once runs one command on a connection of its own, giving up when ctx ends.
func (d Dialer) Once(ctx context.Context, addr string, args ...string) (Reply, error) {
	conn, err := d.Dial(ctx, addr)
	if err != nil {
		return Reply{}, err
	}
	defer func() { _ = conn.Close() }()
	return conn.doUntil(ctx, args...)
}

// Info is Dialer.Info with no password and no TLS.
func Info(ctx context.Context, addr, section string) (map[string]string, error) {
	return Dialer{}.Info(ctx, addr, section)
}

// Info returns the fields of one section of INFO.
func (d Dialer) Info(ctx context.Context, addr, section string) (map[string]string, error) {
	reply, err := d.Once(ctx, addr, "INFO", section)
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
