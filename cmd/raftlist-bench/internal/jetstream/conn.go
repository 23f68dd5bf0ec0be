package jetstream

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"time"
)

// conn speaks as much of NATS's text protocol as requests need.
type conn struct {
	net.Conn
	reader *bufio.Reader
	inbox  string
	reply  []byte
}

func dial(ctx context.Context, addr string) (*conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: socket, reader: bufio.NewReaderSize(socket, 16<<10), inbox: "_INBOX." + rand.Text()}
	if _, err := fmt.Fprintf(socket, "CONNECT {\"verbose\":false}\r\nSUB %s 1\r\n", c.inbox); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return c, nil
}

func (c *conn) encode(subject, body string) []byte {
	return fmt.Appendf(nil, "PUB %s %s %d\r\n%s\r\n", subject, c.inbox, len(body), body)
}

func (c *conn) send(requests []byte, patience time.Duration) error {
	if err := c.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	_, err := c.Write(requests)
	return err
}

// receive gives the next reply, which is valid until the next call. JetStream's refusals are errors.
func (c *conn) receive() ([]byte, error) {
	for {
		line, err := c.reader.ReadSlice('\n')
		if err != nil {
			return nil, err
		}
		line = bytes.TrimSpace(line)
		switch verb, _, _ := bytes.Cut(line, []byte(" ")); string(verb) {
		case "INFO":
		case "PING":
			if _, err := io.WriteString(c, "PONG\r\n"); err != nil {
				return nil, err
			}
		case "MSG":
			return c.readBody(line[bytes.LastIndexByte(line, ' ')+1:])
		default:
			return nil, fmt.Errorf("NATS sent %.100q", line)
		}
	}
}

func (c *conn) readBody(length []byte) ([]byte, error) {
	size, err := strconv.ParseUint(string(length), 10, 20)
	if err != nil {
		return nil, err
	}
	c.reply = slices.Grow(c.reply[:0], int(size)+2)[:size+2]
	if _, err := io.ReadFull(c.reader, c.reply); err != nil {
		return nil, err
	}
	if bytes.Contains(c.reply, []byte(`"error":`)) {
		return nil, fmt.Errorf("JetStream replied %.300s", c.reply[:size])
	}
	return c.reply[:size], nil
}

// call makes one request of JetStream's API, on a connection of its own.
func call(ctx context.Context, addr, operation, body string, patience time.Duration, result any) error {
	c, err := dial(ctx, addr)
	if err != nil {
		return err
	}
	defer func() { _ = c.Close() }()
	if err := c.send(c.encode("$JS.API."+operation, body), patience); err != nil {
		return err
	}
	reply, err := c.receive()
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, result)
}
