package resp

import (
	"fmt"
	"testing"
	"time"

	"raftlist/transport/resp/session"
)

// lapse ends a connection's wait as a failed check does.
func (f *fixture) lapse(id uint64) { f.locked(func() { f.unpark(id, session.Lapsed) }) }

func (f *fixture) lapseWhenStopped() { f.locked(func() { f.lapseNext = true }) }

func TestAWaitThatLapsesIsSubmittedAgainWithoutWhatRanBeforeIt(t *testing.T) {
	f := start(t)
	c, other, again := f.dial(), f.dial(), gated()
	id := c.id()
	c.send("RPUSH ran before", "PING", "BLPOP k 0", "ECHO e", "RPUSH ran behind")
	c.expect(":1", "+PONG")
	other.awaitBlocked(1)
	f.plan(again)
	f.lapse(id)
	<-again.arrived
	close(again.gate)
	other.awaitBlocked(1)
	other.check("RPUSH k a", ":1")
	c.expect("*2 $1 k $1 a", "$1 e", ":2")
}

func TestAWaitThatLapsesAtItsTimeoutDoesNotWaitAgain(t *testing.T) {
	f := start(t)
	c, began := f.dial(), time.Now()
	f.lapseWhenStopped()
	c.check("BLPOP k 1", "*-1")
	if took, submits := time.Since(began), f.count(&f.submits); took < time.Second || took >= 2*time.Second || submits != 2 {
		t.Fatalf("the null reply took %v and %d submissions", took, submits)
	}
}

func TestAWaitThatLapsesAtItsTimeoutStillTakesAndLeavesTheNextItsTime(t *testing.T) {
	f := start(t)
	c, other, again := f.dial(), f.dial(), gated()
	f.lapseWhenStopped()
	f.plan(fate{}, again)
	began := time.Now()
	c.send("BLPOP k 0.1", "BLPOP k 0.1")
	<-again.arrived
	other.check("RPUSH k a", ":1")
	close(again.gate)
	c.expect("*2 $1 k $1 a", "*-1")
	if took := time.Since(began); took < 200*time.Millisecond {
		t.Fatalf("two timeouts of 100 ms took %v", took)
	}
}

func TestAWaitThatLapsesGetsTheErrorOfItsSecondSubmission(t *testing.T) {
	for want, ending := range map[string]session.Ending{"CLUSTERDOWN": session.NotRun, "UNCERTAIN": session.Uncertain} {
		t.Run(want, func(t *testing.T) {
			f := start(t, patient)
			c := f.dial()
			f.lapseWhenStopped()
			f.plan(fate{}, fate{ending: ending})
			c.send("BLPOP k 0.001", "RPUSH behind x")
			c.expect("-"+want+"...", "-"+want+"...")
			c.check("LLEN behind", ":0")
		})
	}
}

func TestAnInterruptedWaitThatLapsesIsNotSubmittedAgain(t *testing.T) {
	for name, interrupt := range map[string]func(f *fixture, c, other *client, id uint64){
		"unblocked": func(_ *fixture, c, other *client, id uint64) {
			other.check(fmt.Sprint("CLIENT UNBLOCK ", id), ":1")
			c.expect("*-1")
		},
		"closed": func(f *fixture, c, _ *client, _ uint64) {
			c.must(c.Close())
			f.awaitSessions(1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			c, other := f.dial(), f.dial()
			id := c.id()
			c.send("BLPOP k 0")
			other.awaitBlocked(1)
			f.lapseWhenStopped()
			before := f.count(&f.submits)
			interrupt(f, c, other, id)
			if f.count(&f.submits) != before {
				t.Error("it was submitted again")
			}
			other.send("RPUSH k a", "LLEN k")
			other.expect(":1", ":1")
		})
	}
}
