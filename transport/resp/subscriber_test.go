package resp

import (
	"fmt"
	"strings"
	"testing"

	"raftlist/fsm/pubsub"
	"raftlist/transport/resp/hub"
	"raftlist/transport/resp/session"
)

// checkMessages is also run against Redis.
func checkMessages(two, three *client, publish func(channel, message string) string) {
	two.check("SUBSCRIBE news", "*3 $9 subscribe $4 news :1")
	two.check("PSUBSCRIBE n*", "*3 $10 psubscribe $2 n* :2")
	three.check("HELLO 3", "%7 ...")
	three.check("UNSUBSCRIBE", ">3 $11 unsubscribe _ :0")
	three.check("PSUBSCRIBE ne?s", ">3 $10 psubscribe $4 ne?s :1")
	three.check("PING", "+PONG")
	three.send("BLPOP k 0")
	if got := publish("other", "a") + publish("news", "b"); got != ":0:3" {
		two.t.Errorf("deliveries: %s", got)
	}
	two.expect("*3 $7 message $4 news $1 b", "*4 $8 pmessage $2 n* $4 news $1 b")
	three.expect(">4 $8 pmessage $4 ne?s $4 news $1 b")
}

// checkPublishing is also run against Redis.
func checkPublishing(c, other *client) {
	c.check("HELLO 3", "%7 ...")
	c.check("SUBSCRIBE own", ">3 $9 subscribe $3 own :1")
	c.check("PSUBSCRIBE o*", ">3 $10 psubscribe $2 o* :2")
	other.check("PSUBSCRIBE o*", "*3 $10 psubscribe $2 o* :1")
	c.check("PUBSUB NUMPAT", ":1")
	c.check("PUBSUB NUMSUB own other", "*4 $3 own :1 $5 other :0")
	c.check("PUBSUB CHANNELS o?n", "*1 $3 own")
	c.check("PUBSUB CHANNELS x*", "*0")
	c.check("PUBLISH own a", ":3")
	c.expect(">3 $7 message $3 own $1 a", ">4 $8 pmessage $2 o* $3 own $1 a")
	c.check("PUNSUBSCRIBE", ">3 $12 punsubscribe $2 o* :1")
	c.send("MULTI", "PUBLISH own b", "PING", "EXEC")
	c.expect("+OK", "+QUEUED", "+QUEUED", "*2 :2 +PONG", ">3 $7 message $3 own $1 b")
	other.expect("*4 $8 pmessage $2 o* $3 own $1 a", "*4 $8 pmessage $2 o* $3 own $1 b")
	c.check("SSUBSCRIBE own", ">3 $10 ssubscribe $3 own :1")
	if info := c.ask("CLIENT INFO"); !strings.Contains(info, " sub=1 psub=0 ssub=1 ") {
		c.t.Error(info)
	}
	c.check("SPUBLISH own s", ":1")
	c.expect(">3 $8 smessage $3 own $1 s")
	other.check("RESET", "+RESET")
	c.check("RESET", "+RESET")
	c.check("PUBLISH own c", ":0")
	c.check("SPUBLISH own c", ":0")
}

func TestPublishing(t *testing.T) {
	f := start(t)
	checkPublishing(f.dial(), f.dial())
}

func TestASubscriptionStartsAtItsPlaceInTheLog(t *testing.T) {
	f := start(t)
	c, subscribing := f.dial(), gated()
	f.plan(subscribing)
	c.send("SUBSCRIBE a")
	<-subscribing.arrived
	f.server.Subscribers().Deliver([]pubsub.Event{{Channel: "a", Message: "early"}})
	close(subscribing.gate)
	c.expect("*3 $9 subscribe $1 a :1")
	f.dial().check("PUBLISH a late", ":1")
	c.expect("*3 $7 message $1 a $4 late")
}

func TestASubscriberIsDisconnectedIfAChangeMayNotHaveRun(t *testing.T) {
	f := start(t)
	for _, command := range []string{"SUBSCRIBE b", "SSUBSCRIBE b", "UNSUBSCRIBE", "RESET"} {
		c := f.dial()
		c.check("SUBSCRIBE a", "*3 ...")
		f.plan(fate{ending: session.Uncertain})
		c.check(command, "-UNCERTAIN ...")
		c.expectClosed()
	}
	f.dial().check("PUBSUB CHANNELS", "*0")
}

func TestMessagesReachIdleAndBlockedSubscribers(t *testing.T) {
	f := start(t)
	checkMessages(f.dial(), f.dial(), func(channel, message string) string { return fmt.Sprint(":", f.server.hub.Publish(channel, message)) })
	c := f.dial()
	if list := c.ask("CLIENT LIST TYPE pubsub"); strings.Count(list, "flags=P") != 2 || !strings.Contains(list, "sub=1 psub=1") {
		t.Error(list)
	}
	c.check("CLIENT KILL TYPE pubsub", ":2")
	eventually(t, "the subscriptions are gone", func() bool { return f.server.hub.Publish("news", "c") == 0 })
}

func TestMessagesKeepTheirOrderAndNeverSplitAReply(t *testing.T) {
	f := start(t)
	c, large := f.dial(), strings.Repeat("x", roundBytes)
	c.check("HELLO 3", "%7 ...")
	c.check("SUBSCRIBE a", ">3 ...")
	published := make(chan int)
	go func() {
		n := 0
		for n < 100_000 && f.server.hub.Publish("a", fmt.Sprintf("%06d", n)) == 1 {
			n++
		}
		published <- n
	}()
	c.write("MULTI\r\n" + encode("ECHO", large) + "PING\r\nEXEC\r\nUNSUBSCRIBE\r\n")
	received := 0
	for _, want := range []string{"+OK", "+QUEUED", "+QUEUED", fmt.Sprint("*2 $", roundBytes, " ", large, " +PONG"), ">3 $11 unsubscribe $1 a :0"} {
		got := c.reply()
		for ; got == fmt.Sprintf(">3 $7 message $1 a $6 %06d", received); got = c.reply() {
			received++
		}
		if got != want {
			t.Fatalf("after %d messages got %.60q, want %.60q", received, got, want)
		}
	}
	if n := <-published; n != received {
		t.Errorf("%d messages were published and %d received", n, received)
	}
	c.check("PING", "+PONG")
}

func TestASubscriberThatFallsBehindIsDisconnected(t *testing.T) {
	f := start(t, func(s *Server) { s.hub.Limits.BacklogBytes = 1 << 20 })
	slow, quick, message := f.dial(), f.dial(), strings.Repeat("x", 256<<10)
	slow.check("SUBSCRIBE a", "*3 ...")
	quick.check("SUBSCRIBE a", "*3 ...")
	eventually(t, "one subscriber is left", func() bool {
		defer quick.expect("*3 $7 message $1 a $262144 " + message)
		return f.server.hub.Publish("a", message) == 1
	})
}

func TestSubscriptionsAreBounded(t *testing.T) {
	const each = hub.SubscriptionBytes + 1
	f := start(t, func(s *Server) { s.hub.Limits.ConnectionBytes, s.hub.Limits.NodeBytes = 2*each, 2*each })
	c, other := f.dial(), f.dial()
	c.check("SUBSCRIBE a b c", "-ERR a connection's subscriptions can take at most...")
	c.check("PSUBSCRIBE "+strings.Repeat("*", hub.MaxPatternBytes+1), "-ERR a node takes at most...")
	c.check("PING", "+PONG")
	c.check("SUBSCRIBE a", "*3 $9 subscribe $1 a :1")
	other.check("SUBSCRIBE a b", "-ERR a node's subscriptions can take at most...")
	c.check("RESET", "+RESET")
	other.check("SUBSCRIBE a b", "*3 $9 subscribe $1 a :1")
}
