package resp

import (
	"fmt"
	"strings"
	"testing"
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

func TestMessagesReachIdleAndBlockedSubscribers(t *testing.T) {
	f := start(t)
	checkMessages(f.dial(), f.dial(), func(channel, message string) string { return fmt.Sprint(":", f.server.Publish(channel, message)) })
	c := f.dial()
	if list := c.ask("CLIENT LIST TYPE pubsub"); strings.Count(list, "flags=P") != 2 || !strings.Contains(list, "sub=1 psub=1") {
		t.Error(list)
	}
	c.check("CLIENT KILL TYPE pubsub", ":2")
	eventually(t, "the subscriptions are gone", func() bool { return f.server.Publish("news", "c") == 0 })
}

func TestMessagesKeepTheirOrderAndNeverSplitAReply(t *testing.T) {
	f := start(t)
	c, large := f.dial(), strings.Repeat("x", roundBytes)
	c.check("HELLO 3", "%7 ...")
	c.check("SUBSCRIBE a", ">3 ...")
	published := make(chan int)
	go func() {
		n := 0
		for n < 100_000 && f.server.Publish("a", fmt.Sprintf("%06d", n)) == 1 {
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
	f := start(t, func(s *Server) { s.limits.unsentBytes = 1 << 20 })
	slow, quick, message := f.dial(), f.dial(), strings.Repeat("x", 256<<10)
	slow.check("SUBSCRIBE a", "*3 ...")
	quick.check("SUBSCRIBE a", "*3 ...")
	eventually(t, "one subscriber is left", func() bool {
		defer quick.expect("*3 $7 message $1 a $262144 " + message)
		return f.server.Publish("a", message) == 1
	})
}

func TestSubscriptionsAreBounded(t *testing.T) {
	const each = subscriptionBytes + 1
	f := start(t, func(s *Server) { s.limits.subscriptionBytes, s.limits.allSubscriptionBytes = 2*each, 2*each })
	c, other := f.dial(), f.dial()
	c.check("SUBSCRIBE a b c", "-ERR a connection's subscriptions can take at most...")
	c.check("PSUBSCRIBE "+strings.Repeat("*", maxPatternBytes+1), "-ERR a node takes at most...")
	c.check("PING", "+PONG")
	c.check("SUBSCRIBE a", "*3 $9 subscribe $1 a :1")
	other.check("SUBSCRIBE a b", "-ERR a node's subscriptions can take at most...")
	c.check("RESET", "+RESET")
	other.check("SUBSCRIBE a b", "*3 $9 subscribe $1 a :1")
}
