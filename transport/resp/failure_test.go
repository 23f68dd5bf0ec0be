package resp

import (
	"strings"
	"testing"
	"time"

	"raftlist/transport/resp/session"
)

const (
	clusterDown = "-" + errNotRun
	uncertain   = "-" + errUncertain
)

// patient keeps a busy machine from turning a CLUSTERDOWN into an UNCERTAIN.
func patient(s *Server) { s.limits.quietWait, s.limits.failing = patience, patience }

func TestUncertainNamesNoCodeThatClientsResendOn(t *testing.T) {
	for code := range strings.FieldsSeq("LOADING TRYAGAIN CLUSTERDOWN READONLY MASTERDOWN NOREPLICAS UNBLOCKED") {
		if strings.Contains(strings.ToUpper(errUncertain), code) {
			t.Error(code)
		}
	}
}

func TestEverythingReceivedBehindAFailedOpFailsWithIt(t *testing.T) {
	for ending, want := range map[session.Ending]string{session.NotRun: clusterDown, session.Uncertain: uncertain} {
		t.Run(want[1:10], func(t *testing.T) {
			f := start(t, patient)
			c, held := f.dial(), gated()
			held.ending = ending
			f.plan(held)
			c.send("LLEN k", "PING", "RPUSH k a", "CLIENT GETNAME", "RPUSH k b")
			<-held.arrived
			c.write("MULTI\r\nSELECT 1\r\nRPUSH k c\r\nEXEC\r\nCONFIG SET maxmemory 1\r\n" + strings.Repeat("RPUSH k d\r\n", 1000) + "RPUSH k")
			close(held.gate)
			c.send(" e")
			c.expect(want, "+PONG", want, "$-1", want, "+OK", "+QUEUED", "+QUEUED", want, want)
			for range 1001 {
				c.expect(want)
			}
			c.check("RPUSH k first", ":1")
			if submits := f.count(&f.submits); submits != 2 {
				t.Errorf("%d submissions, want 2", submits)
			}
		})
	}
}

func TestOpsThatRanBeforeAFailureKeepTheirReplies(t *testing.T) {
	f := start(t, patient)
	f.plan(fate{only: 1}, fate{ending: session.NotRun})
	c := f.dial()
	c.send("RPUSH k a", "RPUSH k b", "RPUSH k c")
	c.expect(":1", clusterDown, clusterDown)
	c.check("LLEN k", ":1")
}

func TestAPipelineWhoseEndIsNotSeenIsUncertain(t *testing.T) {
	f := start(t, patient, func(s *Server) { s.limits.quietWait = 100 * time.Millisecond })
	f.plan(fate{ending: session.NotRun})
	c := f.dial()
	c.write("LLEN k\r\nRPUSH k")
	c.expect(uncertain)
	c.send(" a", "RPUSH k b")
	c.expect(uncertain, uncertain)
	eventually(t, "commands run again", func() bool { return c.ask("LLEN k") == ":0" })
}

func TestAClientThatNeverPausesGetsToRunCommandsAgain(t *testing.T) {
	f := start(t, func(s *Server) { s.limits.quietWait, s.limits.failing = time.Millisecond, 50*time.Millisecond })
	f.plan(fate{ending: session.NotRun})
	c := f.dial()
	c.write("LLEN k\r\nLLEN")
	c.expect(uncertain)
	eventually(t, "commands run again", func() bool {
		c.write(" k\r\nLLEN")
		return c.reply() == ":0"
	})
}

func TestAWaitThatEndsUncertainFailsWhatIsBehindIt(t *testing.T) {
	f := start(t, patient)
	c, other := f.dial(), f.dial()
	id := c.id()
	c.send("BLPOP k 0", "RPUSH k a")
	other.awaitBlocked(1)
	f.locked(func() { f.unpark(id, session.Uncertain) })
	c.expect(uncertain, uncertain)
	c.check("LLEN k", ":0")
}

func TestAWatchedTransactionIsNeverToldToResend(t *testing.T) {
	f := start(t, patient)
	c := f.dial()
	for ending, want := range map[session.Ending]string{session.NotRun: "*-1", session.Uncertain: uncertain} {
		c.check("WATCH k", "+OK")
		f.plan(fate{ending: ending})
		c.send("MULTI", "RPUSH k a", "EXEC")
		c.expect("+OK", "+QUEUED", want)
	}
	c.check("RPUSH k b", ":1")
	c.send("MULTI", "LLEN k", "EXEC")
	c.expect("+OK", "+QUEUED", "*1 :1")
}

func TestAFailedWatchAbortsTheNextTransaction(t *testing.T) {
	f := start(t, patient)
	c := f.dial()
	c.check("WATCH a", "+OK")
	f.plan(fate{ending: session.NotRun})
	c.check("WATCH b", clusterDown)
	c.check("WATCH c", "+OK")
	for _, want := range []string{"*-1", "*1 :1"} {
		c.send("MULTI", "RPUSH k a", "EXEC")
		c.expect("+OK", "+QUEUED", want)
	}
}

func TestATransactionBegunBehindAFailedOpIsAborted(t *testing.T) {
	f := start(t, patient)
	f.plan(fate{ending: session.NotRun})
	c := f.dial()
	c.send("LLEN k", "MULTI", "RPUSH k a")
	c.expect(clusterDown, "+OK", "+QUEUED")
	c.check("EXEC", "-EXECABORT...")
}

func TestATransactionThatRanHoldsNoClusterDown(t *testing.T) {
	f := start(t, patient)
	f.plan(fate{}, fate{ending: session.NotRun})
	c := f.dial()
	c.send("MULTI", "CONFIG GET maxmemory", "RPUSH k a", "EXEC")
	c.expect("+OK", "+QUEUED", "+QUEUED", "*2 "+uncertain+" :1")
}

func TestAFailureAheadOfAProtocolError(t *testing.T) {
	f := start(t, patient)
	f.plan(fate{ending: session.NotRun})
	c := f.dial()
	c.write("LLEN k\r\n*0\r0\r00")
	c.expect(clusterDown, "-ERR Protocol error: invalid multibulk length")
	c.expectClosed()
}
