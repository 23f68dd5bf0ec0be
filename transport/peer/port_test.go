package peer

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"raftlist/fsm/entry"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const patience = 20 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func next[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("nothing arrived")
	}
	return value
}

func openPort(t *testing.T, cluster, node uint64) *Port {
	return openPortWith(t, cluster, Config{Node: node, Logger: slog.New(slog.DiscardHandler)})
}

func openPortWith(t *testing.T, cluster uint64, config Config) *Port {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	echo := func(_ context.Context, _ Caller, request json.RawMessage) (json.RawMessage, error) {
		return request, nil
	}
	config.Address, config.Control = listener.Addr().String(), echo
	config.Version = func() entry.Version { return entry.Newest }
	p := Open(listener, config)
	p.SetCluster(cluster)
	t.Cleanup(func() { must(t, p.Close()) })
	return p
}

func TestHandshakeChecksClusterAndNode(t *testing.T) {
	dialer := openPort(t, 7, 1)
	for want, target := range map[string]*Port{
		"another cluster": openPort(t, 8, 2),
		"still starting":  openPort(t, 0, 2),
		"it is node":      openPort(t, 7, 3),
	} {
		for _, kind := range []streamKind{kindRaft, kindLink} {
			if _, err := dialer.dial(t.Context(), kind, 2, target.config.Address); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", kind, err, want)
			}
		}
	}
}

func TestStrangersDoNotHoldUpMembers(t *testing.T) {
	t.Parallel()
	a, b := openPort(t, 7, 1), openPort(t, 7, 2)
	inputs := append(make([]string, maxHandshakes+10), "GET / HTTP/1.1\r\n\r\n", "null\nnull\n", strings.Repeat("[", 4*maxLineBytes))
	var strangers []net.Conn
	for _, input := range inputs {
		conn, err := net.Dial("tcp", b.config.Address)
		must(t, err)
		defer func() { _ = conn.Close() }()
		_, _ = io.WriteString(conn, input)
		strangers = append(strangers, conn)
	}
	byName := strings.Replace(b.config.Address, "127.0.0.1", "localhost", 1)
	if answer, err := a.Call(t.Context(), byName, json.RawMessage(`"hello"`)); string(answer) != `"hello"` {
		t.Fatalf("got %s, %v", answer, err)
	}
	for _, conn := range strangers {
		must(t, conn.SetDeadline(time.Now().Add(patience)))
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("a stranger was kept")
		}
	}
}
