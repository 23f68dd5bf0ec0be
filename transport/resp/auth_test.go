package resp

import (
	"strings"
	"testing"
	"time"
)

func withPassword(s *Server) { s.RequirePassword("sesame") }

func TestOnlyAuthenticatedClientsMayStay(t *testing.T) {
	f := start(t, withPassword, func(s *Server) { s.limits.admission = time.Second })
	member := f.dial()
	member.check("HELLO 3 AUTH default sesame", "%7 ...")
	stranger := f.dial()
	stranger.check("SENTINEL MASTERS", "-"+errNoAuth)
	stranger.expectClosed()
	if shown := member.ask("INFO everything") + member.ask("CONFIG GET *") + member.ask("CLIENT LIST"); strings.Contains(shown, "sesame") {
		t.Errorf("the password shows in %s", shown)
	}
	member.check("RESET", "+RESET")
	member.expectClosed()
}

func TestAStrangerCannotPileUpReplies(t *testing.T) {
	f := start(t, withPassword)
	c := f.dial()
	c.check("PING", "-"+errNoAuth)
	served := f.server.client(1)
	c.must(served.socket.tcp.SetWriteBuffer(4 << 10))
	go func() { _, _ = c.Write([]byte(strings.Repeat("HELLO\r\n", 50_000))) }()
	eventually(t, "replies pile up", func() bool { return served.socket.Unsent() >= strangerBytes })
	for range 2000 {
		c.expect("-" + errHelloNoAuth)
		if unsent := served.socket.Unsent(); unsent > 3*strangerBytes {
			t.Fatalf("%d bytes are unsent", unsent)
		}
	}
}
