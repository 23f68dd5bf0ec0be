package resp

import (
	"strings"
	"testing"

	"raftlist/transport/resp/session"
)

func TestAClientThatWantsNoRepliesIsDisconnectedIfItsCommandsFail(t *testing.T) {
	f := start(t)
	for _, ending := range []session.Ending{session.NotRun, session.Uncertain} {
		c := f.dial()
		f.plan(fate{ending: ending})
		c.send("PING", "CLIENT REPLY OFF", "RPUSH k a", "CLIENT REPLY ON", "RPUSH k b")
		c.expect("+PONG")
		c.expectClosed()
	}
	f.dial().check("LLEN k", ":0")
}

func TestCommandsThatWantNoRepliesRunAfterTheClientHasClosed(t *testing.T) {
	f := start(t)
	c, other := f.dial(), f.dial()
	c.check("RPUSH k a b", ":2")
	c.write("CLIENT REPLY OFF\r\nLPOP k\r\n" + strings.Repeat("RPUSH k x\r\n", 20_000))
	c.must(c.Close())
	other.check("PING", "+PONG")
	f.awaitSessions(1)
	other.check("LLEN k", ":20001")
	other.check("LINDEX k 0", "$1 b")
}

func TestABlockedPopThatWantsNoReplyIsPutBackIfItsClientHasLeft(t *testing.T) {
	f := start(t)
	c, other, held := f.dial(), f.dial(), gated()
	id := c.id()
	other.check("RPUSH k a", ":1")
	f.plan(held)
	c.send("CLIENT REPLY OFF", "BLPOP k 0")
	<-held.arrived
	c.must(c.Close())
	f.awaitHangUp(id)
	close(held.gate)
	f.awaitSessions(1)
	other.check("LRANGE k 0 -1", "*1 $1 a")
}

func TestNoTransactionLosesPartOfItsReply(t *testing.T) {
	c := start(t).dial()
	c.send("MULTI", "CLIENT REPLY OFF", "EXEC")
	c.expect("+OK", "-ERR Command not allowed inside a transaction", "-EXECABORT ...")
}

func TestFlagsShowUntilReset(t *testing.T) {
	c := start(t).dial()
	for _, step := range [][2]string{{"CLIENT NO-TOUCH ON", "T"}, {"CLIENT NO-EVICT ON", "eT"}, {"CLIENT NO-TOUCH OFF", "e"}, {"RESET", "N"}} {
		c.check(step[0], "+...")
		if info := c.ask("CLIENT INFO"); !strings.Contains(info, " flags="+step[1]+" ") {
			t.Errorf("after %s: %s", step[0], info)
		}
	}
}
