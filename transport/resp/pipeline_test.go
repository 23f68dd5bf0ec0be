package resp

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"raftlist/transport/resp/session"
)

func TestAPipelineIsOneRound(t *testing.T) {
	f := start(t)
	c := f.dial()
	c.send("PING", "RPUSH k a", "SELECT 1", "NOSUCH", "RPUSH k b c", "LLEN", "MULTI", "LRANGE k 0 -1", "EXEC", "ECHO end")
	c.expect("+PONG", ":1", "+OK", "-ERR unknown...", ":2", "-ERR wrong number...", "+OK", "+QUEUED", "*1 *2 $1 b $1 c", "$3 end")
	// Larger than a new connection's buffer, but in one segment.
	c.write(strings.Repeat(encode("LLEN", "k"), 500))
	for range 500 {
		c.expect(":2")
	}
	if submits := f.count(&f.submits); submits != 2 {
		t.Errorf("two pipelines took %d rounds", submits)
	}
}

func TestADeepPipelineIsWrittenBeforeAnyReplyIsRead(t *testing.T) {
	const depth = 100_000
	c := start(t).dial()
	c.write(strings.Repeat(encode("RPUSH", "k", "element")+encode("LLEN")+encode("GET", "k")+encode("ECHO", "e"), depth/4))
	for i := range depth / 4 {
		c.expect(fmt.Sprint(":", i+1), "-ERR wrong number...", "-WRONGTYPE...", "$1 e")
	}
}

func TestOpsLeftOverAreSubmittedAgain(t *testing.T) {
	f := start(t)
	f.plan(fate{only: 1}, fate{none: true}, fate{only: 2})
	c := f.dial()
	c.send("RPUSH k a", "PING", "RPUSH k b", "RPUSH k c", "ECHO e", "LRANGE k 0 -1")
	c.expect(":1", "+PONG", ":2", ":3", "$1 e", "*3 $1 a $1 b $1 c")
}

func TestCommandsBeforeAHalfCloseAreAnswered(t *testing.T) {
	c := start(t).dial()
	c.write("RPUSH k a b\r\nLPOP k\r\nPING\r\nLLE")
	c.must(c.CloseWrite())
	c.expect(":2", "$1 a", "+PONG")
	c.expectClosed()
}

func TestReadOnlyConnectionsReadLocally(t *testing.T) {
	f := start(t)
	c := f.dial()
	c.send("READONLY", "LLEN k", "RPUSH k a", "LLEN k")
	c.expect("+OK", ":0", ":1", ":1")
	f.plan(fate{ending: session.NotRun})
	c.send("LLEN k", "READWRITE", "LLEN k")
	c.expect(":1", "+OK", clusterDown)
}

func TestHTTPRunsNothing(t *testing.T) {
	f := start(t)
	for _, head := range []string{"POST / HTTP/1.1", "PUT / HTTP/1.1\r\nHost: example"} {
		c := f.dial()
		c.send(head, "", "RPUSH k a")
		c.expectClosed()
	}
	f.dial().check("LLEN k", ":0")
}

func TestOversizedInputIsRefusedAndTheConnectionLivesOn(t *testing.T) {
	c := start(t).dial()
	element := strings.Repeat("x", 16<<20)
	c.write(encode("RPUSH", "k", element+"x") + encode("RPUSH", "k", element, element))
	c.expect("-ERR an argument can be at most 16 MiB...", "-ERR a command can be at most 32 MiB...")
	c.write("MULTI\r\nRPUSH k a\r\n" + encode("RPUSH", "k", element+"x") + "EXEC\r\nLLEN k\r\n")
	c.expect("+OK", "+QUEUED", "-ERR an argument...", "-EXECABORT...", ":0")
	c.write(encode("RPUSH", "k", element) + "PING\r\nLPOP k\r\nPING\r\n")
	c.expect(":1", "+PONG", "$16777216 "+element, "+PONG")
}

func TestAProtocolErrorArrivesDespiteUnreadInput(t *testing.T) {
	c := start(t).dial()
	c.write(strings.Repeat("x", 1<<20))
	c.expect("-ERR Protocol error: too big inline request")
	c.expectClosed()
}

func TestTransactionsAreBounded(t *testing.T) {
	c := start(t, func(s *Server) { s.limits.CommandBytes, s.limits.Arguments = 200, 10 }).dial()
	for _, command := range []string{"RPUSH k a b c d", "RPUSH k " + strings.Repeat("x", 90)} {
		c.send("MULTI", command, command, "PING", "EXEC", "LLEN k")
		c.expect("+OK", "+QUEUED", "-ERR a transaction can be at most...", "+QUEUED", "-EXECABORT...", ":0")
	}
}

func TestAnEndedWatchIsReleased(t *testing.T) {
	f := start(t)
	c := f.dial()
	c.send("MULTI", "DISCARD", "WATCH k", "MULTI", "DISCARD", "WATCH k", "MULTI", "LLEN", "EXEC", "WATCH k", "RESET")
	c.expect("+OK", "+OK", "+OK", "+OK", "+OK", "+OK", "+OK", "-ERR...", "-EXECABORT...", "+OK", "+RESET")
	if n := f.count(&f.watchesEnded); n != 3 {
		t.Errorf("%d of 3 watches were released", n)
	}
}

// floodWithReads asks for far more than socket buffers hold, and reads none of it.
func floodWithReads(c *client) (replies int) {
	c.write(encode("SET", "big", strings.Repeat("x", 1<<20)))
	c.expect("+OK")
	c.must(c.SetReadBuffer(256 << 10))
	c.write(strings.Repeat("GET big\r\n", 48) + "RPUSH after a\r\n")
	return 48
}

func TestAClientThatDoesNotReadIsHeldUp(t *testing.T) {
	f := start(t, func(s *Server) { s.limits.unsentBytes = 1 << 20 })
	c, other := f.dial(), f.dial()
	served := f.server.clients.find(c.id())
	replies := floodWithReads(c)
	eventually(t, "replies pile up", func() bool { return served.Unsent() >= 1<<20 })
	other.check("LLEN after", ":0")
	for range replies {
		if unsent := served.Unsent(); unsent > 3<<20 {
			t.Fatalf("%d bytes are unsent", unsent)
		}
		c.expect("$1048576 ...")
	}
	c.expect(":1")
}

func TestAStalledClientIsDisconnected(t *testing.T) {
	f := start(t, func(s *Server) { s.limits.unsentBytes, s.limits.stall = 1<<20, 50*time.Millisecond })
	floodWithReads(f.dial())
	f.awaitSessions(0)
	f.dial().check("LLEN after", ":0")
}

func TestAnIdleConnectionReleasesItsBuffers(t *testing.T) {
	f := start(t, func(s *Server) { s.limits.keepLarge = time.Millisecond })
	c := f.dial()
	c.write(encode("SET", "big", strings.Repeat("x", 1<<20)))
	c.expect("+OK")
	f.dial().awaitSmallBuffers(1)
	c.check("STRLEN big", ":1048576")
}

func TestAWaitingConnectionReleasesItsBuffers(t *testing.T) {
	f := start(t, func(s *Server) { s.limits.keepLarge = time.Hour })
	c := f.dial()
	c.write(encode("SET", "big", strings.Repeat("x", 1<<20)))
	c.expect("+OK")
	c.send("BLPOP k 0")
	f.dial().awaitSmallBuffers(1)
}

func (c *client) awaitSmallBuffers(id int) {
	small := regexp.MustCompile(` tot-mem=\d{1,4} `)
	eventually(c.t, "the buffers are released", func() bool { return small.MatchString(c.ask(fmt.Sprint("CLIENT LIST ID ", id))) })
}
