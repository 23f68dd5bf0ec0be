package resp

import (
	"fmt"
	"strings"
	"testing"
)

func TestRepliesAheadOfAWaitComeAtOnceAndCommandsBehindItWait(t *testing.T) {
	f := start(t)
	c, other := f.dial(), f.dial()
	c.send("LLEN k", "PING", "BLPOP k 0", "ECHO e", "RPUSH other x", "CLIENT SETNAME waiter")
	c.expect(":0", "+PONG")
	c.send("RPUSH other y")
	other.awaitBlocked(1)
	other.check("LLEN other", ":0")
	other.check("RPUSH k a", ":1")
	c.expect("*2 $1 k $1 a", "$1 e", ":1", "+OK", ":2")
	c.check("CLIENT GETNAME", "$6 waiter")
	other.awaitBlocked(0)
}

func TestTimeouts(t *testing.T) {
	c := start(t).dial()
	c.send("BLPOP k 0.001", "BLMOVE k j LEFT LEFT 0.001", "RPUSH k a", "LLEN k")
	c.expect("*-1", "*-1", ":1", ":1")
}

func TestAClientIsBlockedOnlyOnceItIsInLine(t *testing.T) {
	f := start(t)
	c, other, held := f.dial(), f.dial(), gated()
	f.plan(held)
	c.send("BLPOP k 0")
	<-held.arrived
	if info := other.ask("INFO clients"); !strings.Contains(info, "blocked_clients:0") {
		t.Error(info)
	}
	close(held.gate)
	other.awaitBlocked(1)
}

func TestAClientThatLeavesTakesNothing(t *testing.T) {
	for name, behind := range map[string]string{
		"alone":                          "",
		"with commands behind":           "RPUSH behind x\r\nLLE",
		"with more than can be buffered": strings.Repeat("RPUSH behind x\r\n", 1000),
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, func(s *Server) { s.limits.CommandBytes = 1000 })
			c, other := f.dial(), f.dial()
			c.write("BLPOP k 0\r\n" + behind)
			other.awaitBlocked(1)
			c.write(behind)
			c.must(c.Close())
			other.awaitBlocked(0)
			other.send("RPUSH k a", "LLEN k", "LLEN behind")
			other.expect(":1", ":1", ":0")
		})
	}
}

func TestPopsServedToAClientThatLeftArePutBackInOrder(t *testing.T) {
	f := start(t)
	c, other, held := f.dial(), f.dial(), gated()
	id := c.id()
	other.check("RPUSH k a b c d e f", ":6")
	f.plan(held)
	c.send("BLMOVE k moved LEFT LEFT 0", "BLPOP k 0", "BLMPOP 0 1 k LEFT COUNT 2", "PING", "BRPOP k 0", "BLPOP empty 0", "RPUSH behind x")
	<-held.arrived
	c.must(c.CloseWrite())
	f.awaitHangUp(id)
	close(held.gate)
	c.expect("$1 a", "-"+errPutBack, "-"+errPutBack, "+PONG", "-"+errPutBack)
	c.expectClosed()
	other.send("LRANGE k 0 -1", "LLEN moved", "LLEN behind")
	other.expect("*5 $1 b $1 c $1 d $1 e $1 f", ":1", ":0")
}

func TestAPopIsPutBackWhenItsReplyCannotBeWritten(t *testing.T) {
	f := start(t)
	c, other := f.dial(), f.dial()
	served := f.server.clients.find(c.id())
	c.send("BLPOP k 0")
	other.awaitBlocked(1)
	c.must(f.accepted(served.id).CloseWrite())
	other.check("RPUSH k a b", ":2")
	f.awaitSessions(1)
	other.check("LRANGE k 0 -1", "*2 $1 a $1 b")
}

func TestPushesRacingTimeoutsLoseNothing(t *testing.T) {
	const pushes = 300
	f := start(t)
	c, pusher, received := f.dial(), f.dial(), 0
	for range pushes {
		c.send("BLPOP k 0.001", "BLPOP k 0.001")
		pusher.check("RPUSH k a", ":...")
		for range 2 {
			if c.reply() != "*-1" {
				received++
			}
		}
	}
	c.check("LLEN k", fmt.Sprint(":", pushes-received))
}

func TestUnblockAndKill(t *testing.T) {
	f := start(t)
	c, other := f.dial(), f.dial()
	id := fmt.Sprint(c.id())
	other.check("CLIENT UNBLOCK "+id, ":0")
	for mode, want := range map[string]string{"": "*-1", " error": "-UNBLOCKED client unblocked via CLIENT UNBLOCK"} {
		c.send("BLPOP k 0", "PING")
		other.awaitBlocked(1)
		other.check("CLIENT UNBLOCK "+id+mode, ":1")
		c.expect(want, "+PONG")
	}
	c.send("BLPOP k 0", "RPUSH behind x")
	other.awaitBlocked(1)
	if line := other.ask("CLIENT LIST ID " + id); !strings.Contains(line, " flags=b ") || !strings.Contains(line, " cmd=blpop ") {
		t.Error(line)
	}
	other.send("CLIENT KILL TYPE normal", "RPUSH k a")
	other.expect(":1", ":1")
	c.expectClosed()
	f.awaitSessions(1)
	other.send("LLEN k", "LLEN behind", "CLIENT KILL "+other.LocalAddr().String(), "PING")
	other.expect(":1", ":0", "+OK")
	other.expectClosed()
}
