package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/faults"
	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// holdTime is how long a node keeps a command that it cannot commit.
const holdTime = 2 * time.Second

// trio is three nodes under faults, with the roles that they had at the start.
type trio struct {
	*faults.Cluster
	leader, follower, other *localcluster.Node
}

func startTrio(t *testing.T, options faults.Options) trio {
	t.Helper()
	cluster := startProxiedCluster(t, options)
	leader, followers := roles(t, cluster.Cluster)
	return trio{cluster, leader, followers[0], followers[1]}
}

// recover heals the network, starts the nodes that are down, and waits until all agree.
func (c trio) recover(t *testing.T) {
	t.Helper()
	c.HealNetwork()
	for _, node := range c.Nodes {
		if !node.Running() {
			must(t, node.Start())
		}
	}
	must(t, c.WaitReady(patient(t)))
	waitSameState(t, c.Nodes...)
}

// muteLeader lets the leader append what it is sent, and nobody commit or be elected.
func (c trio) muteLeader() {
	c.Partition([]*localcluster.Node{c.follower}, []*localcluster.Node{c.other})
	c.Cut(c.leader, c.follower)
	c.Cut(c.leader, c.other)
}

// unmuteLeader gives a muted leader one voter, so whatever it appended commits.
func (c trio) unmuteLeader(t *testing.T) {
	c.Heal(c.leader, c.other)
	must(t, c.other.WaitReady(patient(t)))
}

// together runs subtests at once. They mostly wait, and t.Parallel would run only one for each core.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	t.Parallel()
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

// expectNoMajority takes the outcome of a command that cannot have been confirmed.
func expectNoMajority(t *testing.T, conn *respclient.Conn) {
	t.Helper()
	if reply, err := conn.Receive(); respclient.ErrorCode(err) != "CLUSTERDOWN" && respclient.ErrorCode(err) != "UNCERTAIN" {
		t.Fatalf("without a majority the reply was %s, %v", reply, err)
	}
}

func waitListed(t *testing.T, node *localcluster.Node, key string, want ...string) {
	t.Helper()
	eventually(t, func() error {
		reply, err := respclient.Once(patient(t), node.Addr, "LRANGE", key, "0", "-1")
		if err == nil && !slices.Equal(reply.Strings(), want) {
			return fmt.Errorf("%s is %s, want %v", key, reply, want)
		}
		return err
	})
}

func TestALostAnswerRunsNothingTwice(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(trio){
		"the follower learns from its log": func(c trio) { c.DropAnswers() },
		"the follower sends again":         func(c trio) { c.Cut(c.leader, c.follower) },
	} {
		t.Run(name, func(t *testing.T) {
			c := startTrio(t, faults.Options{})
			conn := dial(t, c.follower.Addr)
			for _, step := range []struct{ command, reply, list string }{{"RPUSH q a b", "2", "a b"}, {"LPOP q", "a", "b"}} {
				lose(c)
				must(t, pipeline(conn, step.command))
				waitListed(t, c.leader, "q", strings.Fields(step.list)...)
				c.ResetConnections(c.follower)
				c.HealNetwork()
				expectReplies(t, conn, step.reply)
				expect(t, conn, "["+step.list+"]", "LRANGE", "q", "0", "-1")
			}
		})
	}
}

func TestACutOffLeaderTellsNoLies(t *testing.T) {
	cutOff := func(cut func(trio)) func(*testing.T) {
		return func(t *testing.T) { cutOffLeader(t, cut) }
	}
	together(t, map[string]func(*testing.T){
		"both ways":      cutOff(func(c trio) { c.Isolate(c.leader) }),
		"it cannot send": cutOff(func(c trio) { c.Cut(c.leader, c.follower); c.Cut(c.leader, c.other) }),
		"it cannot hear": cutOff(func(c trio) { c.Cut(c.follower, c.leader); c.Cut(c.other, c.leader) }),
	})
}

func cutOffLeader(t *testing.T, cut func(trio)) {
	c := startTrio(t, faults.Options{})
	old := dial(t, c.leader.Addr)
	expect(t, old, "OK", "SET", "k", "stale")
	producers, stop := startProducers(t, []*localcluster.Node{c.leader})
	waitProgress(t, producers)
	cut(c)
	must(t, c.follower.WaitReady(patient(t)))
	expect(t, dial(t, c.follower.Addr), "OK", "SET", "k", "fresh")
	must(t, pipeline(old, "GET k"))
	expectNoMajority(t, old)
	stop()
	if reply, err := old.Do("RPUSH", "refused", "x"); respclient.ErrorCode(err) != "CLUSTERDOWN" {
		t.Fatalf("a node long cut off replied %s, %v", reply, err)
	}
	c.recover(t)
	expect(t, old, "fresh", "GET", "k")
	expect(t, old, "0", "LLEN", "refused")
	stored := listed(t, c.leader, "q")
	expectEachOnceInOrder(t, stored, producers)
	for _, p := range producers {
		if id := fmt.Sprint(p.prefix, p.acknowledged.Load()); respclient.ErrorCode(p.err) == "CLUSTERDOWN" && slices.Contains(stored, id) {
			t.Errorf("%s got CLUSTERDOWN and is in the list", id)
		}
	}
}

func TestTheBridgeOfAPartitionKeepsServing(t *testing.T) {
	t.Parallel()
	c := startTrio(t, faults.Options{})
	c.Delay(time.Millisecond, 2*time.Millisecond)
	producers, stop := startProducers(t, []*localcluster.Node{c.other})
	c.Partition([]*localcluster.Node{c.leader}, []*localcluster.Node{c.follower})
	eventually(t, func() error {
		status, err := c.follower.Status(t.Context())
		if err == nil && status.Leader == c.leader.Name {
			return errors.New("the follower has not missed its leader")
		}
		return err
	})
	waitProgress(t, producers)
	stop()
	c.recover(t)
	expectEachOnceInOrder(t, listed(t, c.follower, "q"), producers)
}

func TestLosingTheMajority(t *testing.T) {
	together(t, map[string]func(*testing.T){
		"timed waits end":             timedWaitsEnd,
		"go-redis never pushes twice": goRedisPushesOnce,
	})
}

func timedWaitsEnd(t *testing.T) {
	// The slack is for a busy machine. The majority never returns, so a wait that needs it never ends.
	const timeout, slack = time.Second, 2 * time.Second
	c := startTrio(t, faults.Options{})
	waiters := []*respclient.Conn{block(t, c.leader, 1, "BLPOP q 1"), block(t, c.follower, 1, "BLPOP q 1")}
	c.Isolate(c.leader)
	c.other.Kill()
	for _, node := range []*localcluster.Node{c.leader, c.follower} {
		waiters = append(waiters, dial(t, node.Addr))
		must(t, pipeline(waiters[len(waiters)-1], "BLPOP q 1"))
	}
	deadline := time.Now().Add(timeout + holdTime + slack)
	for i, conn := range waiters {
		must(t, conn.SetDeadline(deadline))
		reply, err := conn.Receive()
		if timedOut := err == nil && reply.Kind == respclient.Null; !timedOut && respclient.ErrorCode(err) != "UNCERTAIN" && respclient.ErrorCode(err) != "CLUSTERDOWN" {
			t.Errorf("waiter %d got %s, %v", i, reply, err)
		}
	}
}

// go-redis sends a whole pipeline again if it finds the first reply retryable.
func goRedisPushesOnce(t *testing.T) {
	c := startTrio(t, faults.Options{})
	ctx := patient(t)
	client := redis.NewClient(&redis.Options{Addr: c.leader.Addr, ReadTimeout: patience, MaxRetries: 10})
	defer func() { _ = client.Close() }()
	must(t, client.Ping(ctx).Err())
	push := func(key string) <-chan error {
		done := make(chan error, 1)
		go func() {
			pipe := client.Pipeline()
			pipe.LLen(ctx, key)
			pipe.RPush(ctx, key, "x")
			_, err := pipe.Exec(ctx)
			done <- err
		}()
		return done
	}
	c.muteLeader()
	pushes := map[string]<-chan error{"appended": push("appended")}
	for c.Leader(ctx) != nil {
		must(t, ctx.Err())
	}
	pushes["refused"] = push("refused")
	// A later command's error shows that both have had their first answer.
	probe := dial(t, c.leader.Addr)
	must(t, pipeline(probe, "LLEN q"))
	expectNoMajority(t, probe)
	c.unmuteLeader(t)
	for key, done := range pushes {
		err := <-done
		if copies := len(listed(t, c.leader, key)); copies > 1 || err == nil && copies == 0 {
			t.Errorf("the %s push gave %v and left %d copies", key, err, copies)
		}
	}
}

func TestAWaiterThatWasGivenUpOnTakesNothing(t *testing.T) {
	giveUp := func(t *testing.T, c trio, cut func()) {
		conn := dial(t, c.follower.Addr)
		cut()
		must(t, pipeline(conn, "RPUSH marker x", "BLPOP q 0.1"))
		expectNoMajority(t, conn)
		expectNoMajority(t, conn)
	}
	push := func(t *testing.T, c trio) { expect(t, dial(t, c.other.Addr), "1", "RPUSH", "q", "e") }
	staged := func(stage func(*testing.T, trio)) func(*testing.T) {
		return func(t *testing.T) {
			c := startTrio(t, faults.Options{})
			stage(t, c)
			c.recover(t)
			expect(t, dial(t, c.follower.Addr), "[e]", "LRANGE", "q", "0", "-1")
		}
	}
	together(t, map[string]func(*testing.T){
		"its batch commits late, before a push": staged(func(t *testing.T, c trio) {
			giveUp(t, c, c.muteLeader)
			c.unmuteLeader(t)
			waitListed(t, c.other, "marker", "x")
			push(t, c)
		}),
		"its batch commits late, after a push": staged(func(t *testing.T, c trio) {
			push(t, c)
			giveUp(t, c, c.muteLeader)
			c.unmuteLeader(t)
			waitListed(t, c.other, "marker", "x")
			c.HealNetwork()
			waitListed(t, c.other, "q", "e") // put back
		}),
		"its batch is held up in the network": staged(func(t *testing.T, c trio) {
			giveUp(t, c, func() { c.Cut(c.follower, c.leader) })
			push(t, c)
		}),
		"its batch is sent again": staged(func(t *testing.T, c trio) {
			conn := dial(t, c.follower.Addr)
			c.Cut(c.leader, c.follower)
			must(t, pipeline(conn, "RPUSH marker x", "BLPOP q 0.001"))
			waitListed(t, c.other, "marker", "x")
			c.ResetConnections(c.follower)
			c.HealNetwork()
			expectReplies(t, conn, "1", "(nil)")
			push(t, c)
		}),
	})
}

func TestPipelinesKeepTheirOwnRepliesThroughElections(t *testing.T) {
	t.Parallel()
	c := startTrio(t, faults.Options{})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	clients, ctx := errgroup.WithContext(ctx)
	rounds := make([]atomic.Int64, 50)
	for i := range rounds {
		conn := dial(t, c.follower.Addr)
		clients.Go(func() (err error) {
			for ; ctx.Err() == nil && err == nil; rounds[i].Add(1) {
				err = taggedRound(conn, fmt.Sprint("client", i), rounds[i].Load())
			}
			return err
		})
	}
	everyClientAdvances := func() {
		for i := range rounds {
			for goal := rounds[i].Load() + 1; ctx.Err() == nil && rounds[i].Load() < goal; {
				time.Sleep(time.Millisecond) // the connection's deadline ends this
			}
		}
	}
	for range 3 {
		everyClientAdvances()
		leader, followers := roles(t, c.Cluster.Cluster)
		c.Isolate(leader)
		must(t, followers[0].WaitReady(patient(t)))
		c.HealNetwork()
	}
	everyClientAdvances()
	stop()
	must(t, clients.Wait())
}

func taggedRound(conn *respclient.Conn, key string, round int64) error {
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	first, second := fmt.Sprint(key, "-", round, "a"), fmt.Sprint(key, "-", round, "b")
	err := pipeline(conn, "RPUSH "+key+" "+first, "ECHO "+first, "MULTI", "RPUSH "+key+" "+second, "LRANGE "+key+" -2 -1", "EXEC")
	if err != nil {
		return err
	}
	transaction := fmt.Sprintf("[%d [%s %s]]", 2*round+2, first, second)
	for _, want := range []string{fmt.Sprint(2*round + 1), first, "OK", "QUEUED", "QUEUED", transaction} {
		if reply, err := conn.Receive(); err != nil || reply.String() != want {
			return fmt.Errorf("%s got %s, %v; want %s", key, reply, err, want)
		}
	}
	return nil
}
