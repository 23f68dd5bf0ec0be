package e2e

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

func subscribeAt(t *testing.T, node *localcluster.Node, channel string) *respclient.Conn {
	t.Helper()
	conn := dial(t, node.Addr)
	expect(t, conn, "[subscribe "+channel+" 1]", "SUBSCRIBE", channel)
	return conn
}

func waitSubscribers(t *testing.T, conn *respclient.Conn, channel string, want int) {
	t.Helper()
	eventually(t, func() error {
		if reply, err := conn.Do("PUBSUB", "NUMSUB", channel); err != nil || reply.String() != fmt.Sprintf("[%s %d]", channel, want) {
			return fmt.Errorf("got %s, %v; want %d subscribers", reply, err, want)
		}
		return nil
	})
}

func TestPubSubSpansTheNodes(t *testing.T) {
	t.Parallel()
	leader, followers := roles(t, startCluster(t, 3))
	near, far, patterned := subscribeAt(t, leader, "news"), subscribeAt(t, followers[0], "news"), dial(t, followers[1].Addr)
	expect(t, patterned, "[psubscribe n* 1]", "PSUBSCRIBE", "n*")
	conn := dial(t, followers[1].Addr)
	must(t, pipeline(conn, "PUBLISH news a", "PUBLISH other x", "MULTI", "PUBLISH news b", "EXEC", "PUBSUB CHANNELS", "PUBSUB NUMSUB news other", "PUBSUB NUMPAT"))
	expectReplies(t, conn, "3", "0", "OK", "QUEUED", "[3]", "[news]", "[news 2 other 0]", "1")
	expectReplies(t, near, "[message news a]", "[message news b]")
	expectReplies(t, far, "[message news a]", "[message news b]")
	expectReplies(t, patterned, "[pmessage n* news a]", "[pmessage n* news b]")
	expect(t, conn, "3", "EVAL", "return redis.call('PUBLISH', 'news', 'c')", "0")
	expectReplies(t, far, "[message news c]")
	expectReplies(t, patterned, "[pmessage n* news c]")
	expect(t, patterned, "[ssubscribe news 1]", "SSUBSCRIBE", "news")
	expect(t, dial(t, followers[0].Addr), "1", "SPUBLISH", "news", "d")
	expectReplies(t, patterned, "[smessage news d]")
	must(t, near.Close())
	waitSubscribers(t, conn, "news", 1)

	// The leader's answers reach a follower before it has applied their entries.
	publisher := dial(t, leader.Addr)
	for i := range 30 {
		n := strconv.Itoa(i)
		expect(t, publisher, "2", "PUBLISH", "news", n)
		must(t, pipeline(far, "UNSUBSCRIBE"))
		expectReplies(t, far, "[message news "+n+"]", "[unsubscribe news 0]")
		expect(t, publisher, "1", "PUBLISH", "news", "unheard")
		expect(t, far, "[subscribe news 1]", "SUBSCRIBE", "news")
	}
}

func TestPubSubLosesNothingInAnElectionAndReplaysNothingAfterARestart(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	ctx := patient(t)
	subscribeAt(t, leader, "news")
	var listeners []*redis.PubSub
	for i, node := range followers {
		client := redis.NewClient(&redis.Options{Addr: node.Addr, Protocol: 2 + i})
		listener := client.Subscribe(ctx, "news")
		t.Cleanup(func() { _, _ = listener.Close(), client.Close() })
		_, err := listener.Receive(ctx)
		must(t, err)
		listeners = append(listeners, listener)
	}

	const messages = 300
	conn := dial(t, followers[0].Addr)
	for i := range messages {
		must(t, conn.Send("PUBLISH", "news", strconv.Itoa(i)))
		if i == messages/2 {
			leader.Kill()
		}
		_, err := conn.Receive()
		must(t, err)
	}
	waitSubscribers(t, conn, "news", 2)

	// The new connections get the ids that subscribers had before the restart.
	must(t, leader.Start())
	must(t, leader.WaitReady(ctx))
	var fresh []*respclient.Conn
	for range 5 {
		fresh = append(fresh, subscribeAt(t, leader, "news"))
	}
	expect(t, conn, "7", "PUBLISH", "news", strconv.Itoa(messages))
	for _, each := range fresh {
		expectReplies(t, each, fmt.Sprintf("[message news %d]", messages))
	}
	for _, listener := range listeners {
		for i := range messages + 1 {
			if message, err := listener.ReceiveMessage(ctx); err != nil || message.Payload != strconv.Itoa(i) {
				t.Fatalf("got %v, %v; want message %d", message, err, i)
			}
		}
	}
	waitSameState(t, cluster.Nodes...)
}

func TestPubSubWithoutAMajorityServesOnlySentinelClients(t *testing.T) {
	t.Parallel()
	leader, followers := roles(t, startCluster(t, 3))
	leader.Kill()
	followers[0].Kill()
	expect(t, subscribeAt(t, followers[1], "+switch-master"), "[unsubscribe +switch-master 0]", "UNSUBSCRIBE")
	conn := dial(t, followers[1].Addr)
	reply, err := conn.Do("SUBSCRIBE", "news")
	if _, refused := errors.AsType[respclient.ServerError](err); !refused {
		t.Fatalf("got %s, %v; want an error", reply, err)
	}
	expectHangUp(t, conn)
}

func expectHangUp(t *testing.T, conn *respclient.Conn) {
	t.Helper()
	if reply, err := conn.Receive(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("got %s, %v; want a closed connection", reply, err)
	}
}

func TestPubSubDisconnectsSubscribersRatherThanSkipMessages(t *testing.T) {
	cluster := startCluster(t, 3)
	leader, followers := roles(t, cluster)
	behind, conn := followers[0], dial(t, leader.Addr)
	listener, sentinel := subscribeAt(t, behind, "news"), subscribeAt(t, behind, "+sdown")
	must(t, behind.Freeze())
	waitSubscribers(t, conn, "news", 0)
	fillLog(t, conn, 10) // The append that waits for the frozen node must not have the message.
	expect(t, conn, "0", "PUBLISH", "news", "skipped")
	outrunLog(t, leader)
	must(t, behind.Thaw())
	expectHangUp(t, listener)
	expect(t, sentinel, "[pong ]", "PING")
	subscribeAt(t, behind, "news")
	waitSubscribers(t, conn, "news", 1)
	waitSameState(t, cluster.Nodes...)
}
