package resp

import (
	"strings"
	"testing"
	"time"
)

const (
	errNoAuth      = "NOAUTH Authentication required."
	errHelloNoAuth = "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> " +
		"option can be used to authenticate the client and select the RESP protocol version at the same time"
)

func withPassword(s *Server) { s.RequirePassword("sesame") }

func TestOnlyAuthenticatedClientsMayStay(t *testing.T) {
	f := start(t, withPassword, func(s *Server) { s.limits.admission = time.Second })
	user := f.dial()
	user.check("HELLO 3 AUTH default sesame", "%7 ...")
	anonymous := f.dial()
	anonymous.check("SENTINEL MASTERS", "-"+errNoAuth)
	anonymous.expectClosed()
	if shown := user.ask("INFO everything") + user.ask("CONFIG GET *") + user.ask("CLIENT LIST"); strings.Contains(shown, "sesame") {
		t.Errorf("the password shows in %s", shown)
	}
	user.check("RESET", "+RESET")
	user.expectClosed()
}

func TestAnUnauthenticatedClientCannotPileUpReplies(t *testing.T) {
	f := start(t, withPassword)
	c := f.dial()
	c.check("PING", "-"+errNoAuth)
	served := f.server.clients.find(1)
	c.must(f.accepted(served.id).SetWriteBuffer(4 << 10))
	go func() { _, _ = c.Write([]byte(strings.Repeat("HELLO\r\n", 50_000))) }()
	eventually(t, "replies pile up", func() bool { return served.Unsent() >= unauthenticatedBytes })
	for range 2000 {
		c.expect("-" + errHelloNoAuth)
		if unsent := served.Unsent(); unsent > 3*unauthenticatedBytes {
			t.Fatalf("%d bytes are unsent", unsent)
		}
	}
}
