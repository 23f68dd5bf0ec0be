package resp

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type fixture struct {
	*testCluster
	t       *testing.T
	server  *Server
	address string
	// tls is the clients' side, if the server requires it.
	tls      *tls.Config
	listener *recordingListener
}

// recordingListener keeps the server's ends of the connections.
type recordingListener struct {
	net.Listener
	mu    sync.Mutex
	conns []*net.TCPConn
}

func (l *recordingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.conns = append(l.conns, conn.(*net.TCPConn))
	}
	return conn, err
}

// accepted returns the server's end of the connection with an id.
func (f *fixture) accepted(id uint64) *net.TCPConn {
	f.listener.mu.Lock()
	defer f.listener.mu.Unlock()
	return f.listener.conns[id-1]
}

// hasInput returns a check that bytes from a client wait in the kernel.
func (f *fixture) hasInput(id uint64) func() bool {
	raw, _ := f.accepted(id).SyscallConn() // It fails only for a nil connection.
	return func() bool {
		n := 0
		err := raw.Control(func(fd uintptr) { n, _, _ = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK) })
		return n > 0 || err != nil
	}
}

func listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func start(t *testing.T, adjustments ...func(*Server)) *fixture {
	t.Parallel()
	return startOn(t, listen(t), adjustments...)
}

func startOn(t *testing.T, listener net.Listener, adjustments ...func(*Server)) *fixture {
	f := &fixture{testCluster: newTestCluster(), t: t, address: listener.Addr().String(), listener: &recordingListener{Listener: listener}}
	f.server = NewServer(f.testCluster, slog.New(slog.DiscardHandler))
	f.deliver = f.server.Subscribers().Deliver
	if strings.HasPrefix(t.Name(), "TestTLS") {
		f.tls = requireTLS(f.server)
	}
	for _, adjust := range adjustments {
		adjust(f.server)
	}
	served := make(chan error, 1)
	go func() { served <- f.server.Serve(f.listener) }()
	t.Cleanup(func() {
		f.server.Shutdown(context.Background())
		if err, open := <-served, f.count(&f.open); err != nil || open != 0 {
			t.Errorf("after Shutdown, Serve returned %v and %d sessions are open", err, open)
		}
	})
	return f
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (f *fixture) dial() *client {
	c := dial(f.t, f.address)
	if f.tls != nil {
		conn := tls.Client(c.TCPConn, f.tls)
		c.writer, c.reader = conn, bufio.NewReader(conn)
	}
	return c
}

func (f *fixture) awaitSessions(n int) {
	f.t.Helper()
	eventually(f.t, fmt.Sprint(n, " sessions are open"), func() bool { return f.count(&f.open) == n })
}

// awaitHangUp waits until the server's end of a connection has seen it closed.
func (f *fixture) awaitHangUp(id uint64) {
	eventually(f.t, "the close has arrived", f.server.clients.find(id).PeerGone)
}

type client struct {
	*net.TCPConn
	t      *testing.T
	reader *bufio.Reader
	writer io.Writer
}

func dial(t *testing.T, address string) *client {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return &client{conn.(*net.TCPConn), t, bufio.NewReader(conn), conn}
}

func (c *client) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) write(raw string) {
	c.t.Helper()
	_, err := io.WriteString(c.writer, raw)
	c.must(err)
}

// send writes inline commands at once.
func (c *client) send(commands ...string) { c.write(strings.Join(commands, "\r\n") + "\r\n") }

func encode(args ...string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "*%d\r\n", len(args))
	for _, arg := range args {
		fmt.Fprintf(&b, "$%d\r\n%s\r\n", len(arg), arg)
	}
	return b.String()
}

// reply returns the next reply as it was sent, with a space for each line end.
func (c *client) reply() string {
	c.t.Helper()
	var parts []string
	for items := 1; items > 0; items-- {
		line, err := c.reader.ReadString('\n')
		c.must(err)
		line = strings.TrimSuffix(line, "\r\n")
		parts = append(parts, line)
		switch n, _ := strconv.Atoi(line[1:]); {
		case n < 0:
		case line[0] == '*' || line[0] == '~' || line[0] == '>':
			items += n
		case line[0] == '%':
			items += 2 * n
		case line[0] == '$' || line[0] == '=':
			payload := make([]byte, n+2)
			_, err := io.ReadFull(c.reader, payload)
			c.must(err)
			parts = append(parts, string(payload[:n]))
		}
	}
	return strings.Join(parts, " ")
}

// expect reads replies. A want that ends in "..." is a prefix.
func (c *client) expect(wants ...string) {
	c.t.Helper()
	for i, want := range wants {
		got := c.reply()
		if prefix, open := strings.CutSuffix(want, "..."); got != want && (!open || !strings.HasPrefix(got, prefix)) {
			c.t.Fatalf("reply %d is %.300q, want %.300q", i, got, want)
		}
	}
}

func (c *client) check(command, want string) {
	c.t.Helper()
	c.send(command)
	c.expect(want)
}

func (c *client) ask(command string) string {
	c.t.Helper()
	c.send(command)
	return c.reply()
}

func (c *client) id() uint64 {
	id, err := strconv.ParseUint(c.ask("CLIENT ID")[1:], 10, 64)
	c.must(err)
	return id
}

func (c *client) expectClosed() {
	c.t.Helper()
	if rest, err := io.ReadAll(c.reader); len(rest) > 0 || err != nil && !errors.Is(err, syscall.ECONNRESET) {
		c.t.Fatalf("want a closed connection, got %.300q and %v", rest, err)
	}
}

func (c *client) awaitBlocked(n int) {
	c.t.Helper()
	want := fmt.Sprintf("blocked_clients:%d\r\n", n)
	eventually(c.t, want, func() bool { return strings.Contains(c.ask("INFO clients"), want) })
}
