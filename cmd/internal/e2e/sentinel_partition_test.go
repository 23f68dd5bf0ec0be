package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

const askForMaster = "SENTINEL GET-MASTER-ADDR-BY-NAME raftlist"

func hostAndPort(n *localcluster.Node) string { return strings.Replace(n.Addr, ":", " ", 1) }

// dialBySentinel asks one node for the master, which must be the leader, and connects to that.
func (c trio) dialBySentinel(t *testing.T, sentinel *localcluster.Node) *respclient.Conn {
	t.Helper()
	expectLine(t, dial(t, sentinel.Addr), "["+hostAndPort(c.leader)+"]", askForMaster)
	return dial(t, c.leader.Addr)
}

// listenForSwitch subscribes once the node has announced its first master.
func listenForSwitch(t *testing.T, node *localcluster.Node) *respclient.Conn {
	t.Helper()
	conn := dial(t, node.Addr)
	_, err := conn.Do(strings.Fields(askForMaster)...)
	must(t, err)
	expectLine(t, conn, "[subscribe +switch-master 1]", "SUBSCRIBE +switch-master")
	return conn
}

func waitNoMaster(t *testing.T, node *localcluster.Node) {
	t.Helper()
	waitPage(t, urlOf(node, "/readyz"), `\A503`, "^no leader")
	conn := dial(t, node.Addr)
	expectLine(t, conn, "(nil)", askForMaster)
	expectLine(t, conn, "[]", "SENTINEL MASTERS")
	if reply, err := conn.Do("SENTINEL", "MASTER", "raftlist"); respclient.ErrorCode(err) != "IDONTKNOW" {
		t.Fatalf("got %s, %v; want no master", reply, err)
	}
}

func TestSentinelClientsAndPartitions(t *testing.T) {
	together(t, map[string]func(*testing.T){
		"a cut-off leader sends only them away":  cutOffLeaderSendsSentinelClientsAway,
		"a cut-off follower announces nothing":   cutOffFollowerAnnouncesNothing,
		"go-redis moves to the majority":         goRedisMovesToTheMajority,
		"one that was not recognised is refused": unrecognisedSentinelClientIsRefusedOnce,
	})
}

func cutOffLeaderSendsSentinelClientsAway(t *testing.T) {
	c := startTrio(t, faults.Options{})
	plain := block(t, c.leader, 1, "BLPOP q 0")
	idle, waiting, subscribed := c.dialBySentinel(t, c.follower), c.dialBySentinel(t, c.other), c.dialBySentinel(t, c.leader)
	expectLine(t, subscribed, "[subscribe news 1]", "SUBSCRIBE news")
	must(t, pipeline(waiting, "BLPOP q 0"))
	waitBlocked(t, c.leader.Addr, 2)
	c.Isolate(c.leader)
	for _, conn := range []*respclient.Conn{idle, waiting, subscribed} {
		expectHangUp(t, conn)
	}
	waitNoMaster(t, c.leader)

	younger := block(t, c.follower, 1, "BLPOP q 0")
	c.recover(t)
	expectLine(t, dial(t, c.other.Addr), "2", "RPUSH q first second")
	expectReplies(t, plain, "[q first]")
	expectReplies(t, younger, "[q second]")
}

func cutOffFollowerAnnouncesNothing(t *testing.T) {
	c := startTrio(t, faults.Options{})
	listener := listenForSwitch(t, c.follower)
	c.Isolate(c.follower)
	waitNoMaster(t, c.follower)
	c.recover(t)
	c.dialBySentinel(t, c.follower)
	expectLine(t, listener, "[pong ]", "PING")
}

func goRedisMovesToTheMajority(t *testing.T) {
	c := startTrio(t, faults.Options{})
	ctx := patient(t)
	// It listens only to the node that is cut off, and has to learn of the others, whose addresses that node must have first.
	eventually(t, func() error {
		others, err := c.leader.Do(ctx, "SENTINEL", "SENTINELS", "raftlist")
		if err == nil && len(others.Items) != 2 {
			return fmt.Errorf("the leader lists %s", others)
		}
		return err
	})
	client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "raftlist", SentinelAddrs: []string{c.leader.Addr}})
	defer func() { _ = client.Close() }()
	popped := make(chan *redis.StringSliceCmd, 1)
	go func() { popped <- client.BLPop(ctx, 0, "q") }()
	waitBlocked(t, c.leader.Addr, 1)
	c.Isolate(c.leader)
	eventually(t, func() error { return client.Set(ctx, "k", "v", 0).Err() })
	must(t, client.RPush(ctx, "q", "job").Err())
	select {
	case pop := <-popped:
		if got, err := pop.Result(); fmt.Sprint(got) != "[q job]" {
			t.Fatalf("got %v, %v; want the job", got, err)
		}
	case <-ctx.Done():
		t.Fatal("the blocked call stayed with the node that is cut off")
	}
}

func unrecognisedSentinelClientIsRefusedOnce(t *testing.T) {
	c := startTrio(t, faults.Options{})
	conn := dial(t, c.leader.Addr)
	expectLine(t, conn, "PONG", "PING")
	c.dialBySentinel(t, c.follower)
	c.Isolate(c.leader)
	waitNoMaster(t, c.leader)
	if reply, err := conn.Do("RPUSH", "q", "x"); respclient.ErrorCode(err) != "CLUSTERDOWN" {
		t.Fatalf("got %s, %v; want CLUSTERDOWN", reply, err)
	}
	expectHangUp(t, conn)
}

func TestAnElectionIsAPauseForSentinelClientsAndReadiness(t *testing.T) {
	t.Parallel()
	c := startTrio(t, faults.Options{})
	stop := expectAlwaysReady(t, c.follower, c.other)
	listener, waiting := listenForSwitch(t, c.follower), c.dialBySentinel(t, c.other)
	must(t, pipeline(waiting, "BLPOP q 0"))
	waitBlocked(t, c.leader.Addr, 1)
	c.Isolate(c.leader)
	must(t, c.follower.WaitReady(patient(t)))
	c.recover(t)
	stop()
	successor, _ := roles(t, c.Cluster.Cluster)
	expectReplies(t, listener, "[message +switch-master raftlist "+hostAndPort(c.leader)+" "+hostAndPort(successor)+"]")
	expectLine(t, dial(t, c.other.Addr), "1", "RPUSH q job")
	expectReplies(t, waiting, "[q job]")
}

// expectAlwaysReady asks for the nodes' readiness without a break, until stop is called.
func expectAlwaysReady(t *testing.T, nodes ...*localcluster.Node) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	var asking errgroup.Group
	for _, node := range nodes {
		waitPage(t, urlOf(node, "/readyz"), `\A200`)
		asking.Go(func() error {
			for ctx.Err() == nil {
				response, err := http.Head(urlOf(node, "/readyz"))
				if err != nil {
					return err
				}
				if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
					return fmt.Errorf("%s was not ready for a moment", node.Name)
				}
				time.Sleep(time.Millisecond)
			}
			return nil
		})
	}
	return func() { cancel(); must(t, asking.Wait()) }
}

func TestANodeThatCannotForwardIsNotReady(t *testing.T) {
	t.Parallel()
	c := startTrio(t, faults.Options{})
	waitPage(t, urlOf(c.follower, "/readyz"), `\A200`)
	stop := expectAlwaysReady(t, c.leader)
	c.DropAnswers()
	waitPage(t, urlOf(c.follower, "/readyz"), `\A503`, "^no link to the leader")
	waitPage(t, urlOf(c.follower, "/livez"), `\A200`)
	c.dialBySentinel(t, c.follower)
	c.HealNetwork()
	waitPage(t, urlOf(c.follower, "/readyz"), `\A200`)
	stop()
}
