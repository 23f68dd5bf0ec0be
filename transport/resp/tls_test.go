package resp

import (
	"bytes"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"raftlist/transport/resp/session"
)

// requireTLS borrows the standard library's test certificate, and returns the clients' side.
func requireTLS(s *Server) *tls.Config {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	s.RequireTLS(&tls.Config{Certificates: lender.TLS.Certificates})
	return &tls.Config{RootCAs: lender.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs, ServerName: "127.0.0.1"}
}

// The harness uses TLS in every test whose name starts like this one's.
func TestTLSChangesNoBehaviour(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"failed pipeline":   TestEverythingReceivedBehindAFailedOpFailsWithIt,
		"endless pipeline":  TestAPipelineWhoseEndIsNotSeenIsUncertain,
		"client left":       TestPopsServedToAClientThatLeftArePutBackInOrder,
		"unwritable reply":  TestAPopIsPutBackWhenItsReplyCannotBeWritten,
		"racing timeouts":   TestPushesRacingTimeoutsLoseNothing,
		"messages in order": TestMessagesKeepTheirOrderAndNeverSplitAReply,
	} {
		t.Run(name, test)
	}
}

func TestTLSHandshakeIsRequiredAndHasADeadline(t *testing.T) {
	f := start(t, func(s *Server) { s.limits.admission = time.Second })
	silent, plain := dial(t, f.address), dial(t, f.address)
	plain.check("PING", "-ERR this port needs TLS...")
	plain.expectClosed()
	silent.expectClosed()
}

func TestTLSGoodbyeEndsAWait(t *testing.T) {
	f := start(t)
	c, other := f.dial(), f.dial()
	c.send("BLPOP k 0", "RPUSH behind x")
	other.awaitBlocked(1)
	c.must(c.writer.(*tls.Conn).CloseWrite()) // The socket stays open.
	other.awaitBlocked(0)
	other.send("RPUSH k a", "LLEN k", "LLEN behind")
	other.expect(":1", ":1", ":0")
}

// dam holds back what is written once it is shut.
type dam struct {
	net.Conn
	held *bytes.Buffer
}

func (d *dam) Write(p []byte) (int, error) {
	if d.held != nil {
		return d.held.Write(p)
	}
	return d.Conn.Write(p)
}

func TestTLSHalfARecordIsAPipelineThatHasNotEnded(t *testing.T) {
	f := start(t, func(s *Server) { s.limits.quietWait = 100 * time.Millisecond })
	f.plan(fate{ending: session.NotRun})
	c := dial(t, f.address)
	d := &dam{Conn: c.TCPConn}
	conn := tls.Client(d, f.tls)
	c.must(conn.Handshake())
	d.held, c.writer = new(bytes.Buffer), conn
	c.reader.Reset(conn)
	c.send("LLEN k")
	c.send("RPUSH k a")
	_, err := c.Write(d.held.Next(d.held.Len() - 3))
	c.must(err)
	c.expect(uncertain)
}

func TestTLSCarriesLargePipelines(t *testing.T) {
	c, element := start(t).dial(), strings.Repeat("x", 100_000)
	c.write(strings.Repeat(encode("RPUSH", "k", element)+"LPOP k\r\n", 20))
	for range 20 {
		c.expect(":1", "$100000 "+element)
	}
}
