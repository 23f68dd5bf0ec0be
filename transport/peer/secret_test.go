package peer

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func derived(text string) func() (*Secret, error) {
	return sync.OnceValues(func() (*Secret, error) { return NewSecret(text) })
}

// Deriving is slow, so the tests share the results.
var ours, oursAgain, theirs, noSecret = derived("our secret"), derived("our secret"), derived("their secret"), derived("")

func securedPort(t *testing.T, cluster, node uint64, derive func() (*Secret, error)) (port *Port, log func() string) {
	secret, err := derive()
	must(t, err)
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	t.Cleanup(func() { _ = file.Close() })
	port = openPortWith(t, cluster, Config{Node: node, Secret: secret, Logger: slog.New(slog.NewTextHandler(file, nil))})
	return port, func() string {
		text, err := os.ReadFile(file.Name())
		must(t, err)
		return string(text)
	}
}

func TestMismatchesAreRefusedAndLoggedOnce(t *testing.T) {
	for name, c := range map[string]struct {
		dialer, listener         func() (*Secret, error)
		cluster                  uint64
		dialerSays, listenerSays mismatch
	}{
		"wrong secret":       {theirs, ours, 7, errWrongSecret, errWrongSecret},
		"only the dialer":    {ours, noSecret, 7, errNoSecretThere, errNoSecretHere},
		"only the listener":  {noSecret, ours, 7, errNoSecretHere, errNoSecretThere},
		"of another cluster": {ours, ours, 8, ErrOtherCluster, ErrOtherCluster},
	} {
		t.Run(name, func(t *testing.T) {
			dialer, dialerLog := securedPort(t, c.cluster, 1, c.dialer)
			listener, listenerLog := securedPort(t, 7, 2, c.listener)
			for _, kind := range []streamKind{kindRaft, kindLink, kindControl} {
				if _, err := dialer.dial(t.Context(), kind, 2, listener.config.Address); !errors.Is(err, c.dialerSays) {
					t.Errorf("%s: got %v", kind, err)
				}
			}
			if c.dialerSays != ErrOtherCluster && dialer.Gone(t.Context(), 2, listener.config.Address) {
				t.Error("the listener is taken for dead")
			}
			for deadline := time.Now().Add(patience); listenerLog() == "" && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
			must(t, listener.Close())
			if strings.Count(dialerLog(), string(c.dialerSays)) != 1 || strings.Count(listenerLog(), string(c.listenerSays)) != 1 {
				t.Errorf("the dialer logged %q, the listener %q", dialerLog(), listenerLog())
			}
		})
	}
}

func TestTheListenerChecksTheKeyItself(t *testing.T) {
	listener, _ := securedPort(t, 7, 2, ours)
	for name, change := range map[string]func(*tls.Config){
		"another key":    func(*tls.Config) {},
		"no certificate": func(c *tls.Config) { c.Certificates = nil },
		"our certificate without its key": func(c *tls.Config) {
			c.Certificates = []tls.Certificate{{Certificate: listener.config.Secret.tls.Certificates[0].Certificate, PrivateKey: c.Certificates[0].PrivateKey}}
		},
	} {
		dialer, _ := securedPort(t, 7, 1, func() (*Secret, error) {
			secret, err := theirs()
			must(t, err)
			careless := secret.tls.Clone()
			careless.VerifyConnection = nil
			change(careless)
			return &Secret{careless}, nil
		})
		if _, err := dialer.Call(t.Context(), listener.config.Address, json.RawMessage(`1`)); err == nil {
			t.Errorf("%s was let in", name)
		}
	}
}

func TestOnlyTheOpeningIsClearAndItIsNotBelieved(t *testing.T) {
	a, _ := securedPort(t, 7, 1, ours)
	b, _ := securedPort(t, 7, 2, oursAgain)
	seen := make(chan []byte, 1)
	proxy := listenWith(t, func(caller net.Conn) {
		var traffic bytes.Buffer
		defer func() { seen <- traffic.Bytes() }()
		defer hangUp(caller)
		callee, err := net.Dial("tcp", b.config.Address)
		if err != nil {
			return
		}
		defer hangUp(callee)
		_ = readLine(caller, new(opening))
		_ = writeLine(callee, opening{protocolVersion, kindRaft, "elsewhere:1", true})
		go func() { _, _ = io.Copy(caller, callee) }()
		_, _ = io.Copy(io.MultiWriter(callee, &traffic), caller)
	})
	link, err := a.DialLink(t.Context(), 2, proxy)
	must(t, err)
	sent := bytes.Repeat([]byte("private "), linkBufferBytes)
	must(t, link.Send(1, sent))
	if _, payload, err := next(t, b.Links()).Receive(); !bytes.Equal(payload, sent) {
		t.Fatalf("got %d bytes, %v", len(payload), err)
	}
	must(t, link.Close())
	if traffic := next(t, seen); len(traffic) < len(sent) || bytes.Contains(traffic, []byte("private")) || bytes.Contains(traffic, []byte("cluster")) {
		t.Errorf("the %d bytes on the wire are not all encrypted", len(traffic))
	}
}

func TestAnEncryptedLinkNoticesAFrozenPeer(t *testing.T) {
	a, _ := securedPort(t, 7, 1, ours)
	b, _ := securedPort(t, 7, 2, ours)
	frozen := func() *Link {
		_, err := a.dial(t.Context(), kindLink, 2, b.config.Address)
		must(t, err)
		return next(t, b.Links())
	}
	if _, _, err := frozen().Receive(); !errors.Is(err, ErrSilent) {
		t.Errorf("receiving: %v", err)
	}
	link := frozen()
	must(t, link.Send(1, make([]byte, 32<<20)))
	if link.conn.Unsent() == 0 {
		t.Error("nothing was queued")
	}
}

func TestAStoppedNodeWithASecretIsGone(t *testing.T) {
	asker, _ := securedPort(t, 7, 2, ours)
	other, _ := securedPort(t, 7, 1, ours)
	if asker.Gone(t.Context(), 1, other.config.Address) {
		t.Error("a running node counts as gone")
	}
	if !asker.Gone(t.Context(), 3, other.config.Address) || !asker.Gone(t.Context(), 1, listenWith(t, hangUp)) {
		t.Error("another node, or a proxy that hangs up, passes for the node")
	}
}
