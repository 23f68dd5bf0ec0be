package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

// anHour, in milliseconds, outlasts any test.
const anHour = "3600000"

// expectLine is expect for a command whose arguments are separated by spaces.
func expectLine(t *testing.T, conn *respclient.Conn, want, line string) {
	t.Helper()
	expect(t, conn, want, strings.Fields(line)...)
}

// take runs Q.TAKE, expects one lease such as "key element deliveries", and returns its receipt.
func take(t *testing.T, conn *respclient.Conn, want, arguments string) string {
	t.Helper()
	must(t, pipeline(conn, "Q.TAKE "+arguments))
	return receiveLease(t, conn, want)
}

func receiveLease(t *testing.T, conn *respclient.Conn, want string) string {
	t.Helper()
	reply, err := conn.Receive()
	if err != nil || len(reply.Items) != 1 || len(reply.Items[0].Items) != 4 {
		t.Fatalf("got %s, %v; want the lease %s", reply, err, want)
	}
	fields := reply.Items[0].Strings()
	if got := strings.Join([]string{fields[0], fields[2], fields[3]}, " "); got != want {
		t.Fatalf("got the lease %s, want %s", got, want)
	}
	return fields[1]
}

// waitQueue waits until Q.INFO has all the counts, such as "leased 1", at once.
func waitQueue(t *testing.T, conn *respclient.Conn, key string, counts ...string) {
	t.Helper()
	eventually(t, func() error {
		reply, err := conn.Do("Q.INFO", key)
		must(t, err)
		for _, count := range counts {
			if !strings.Contains(" "+strings.Join(reply.Strings(), " ")+" ", " "+count+" ") {
				return fmt.Errorf("%s has %s, want %q", key, reply, counts)
			}
		}
		return nil
	})
}

func expectNotEarly(t *testing.T, since time.Time, least time.Duration) {
	t.Helper()
	if elapsed := time.Since(since); elapsed < least {
		t.Fatalf("a deadline of %v passed after %v", least, elapsed)
	}
}

// The cases share a cluster, so each has keys of its own.
func TestQueuesAcrossNodes(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 3)
	var running sync.WaitGroup
	for name, test := range map[string]func(*testing.T, []*localcluster.Node){
		"an extended lease lasts":                  extendedLease,
		"a silent consumer holds a job one lease":  silentConsumer,
		"a take prefers its first key":             takeByPriority,
		"max-length holds through all nodes":       boundedQueue,
		"only a dead worker's job is reclaimed":    reclaimedJob,
		"a tied lease ends with its connection":    tiedToConnection,
		"pipelines and transactions in RESP2":      queueCommandsIn("2", respclient.Array),
		"pipelines and transactions in RESP3":      queueCommandsIn("3", respclient.Map),
		"the policy command lists its subcommands": policyHelp,
	} {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(t, cluster.Nodes) }) })
	}
	running.Wait()
	waitSameState(t, cluster.Nodes...)
}

func extendedLease(t *testing.T, nodes []*localcluster.Node) {
	worker, competitor := dial(t, nodes[0].Addr), dial(t, nodes[1].Addr)
	expectLine(t, worker, "1", "RPUSH slow job")
	receipt := take(t, worker, "slow job 1", "1 slow LEASE 1000")
	var extended time.Time
	for start := time.Now(); time.Since(start) < 5*time.Second; {
		extended = time.Now()
		expect(t, worker, "1", "Q.EXTEND", "slow", receipt, "1000")
		expectLine(t, competitor, "[]", "Q.TAKE 1 slow BLOCK 50")
	}
	fresh := take(t, competitor, "slow job 2", "1 slow BLOCK 0")
	expectNotEarly(t, extended, time.Second)
	expect(t, worker, "0", "Q.EXTEND", "slow", receipt, "1000")
	expect(t, worker, "0", "Q.ACK", "slow", receipt)
	expect(t, competitor, "1", "Q.ACK", "slow", fresh)
}

// To a node, a consumer behind a black hole is an open connection that says nothing more.
func silentConsumer(t *testing.T, nodes []*localcluster.Node) {
	silent, live, producer := dial(t, nodes[0].Addr), dial(t, nodes[1].Addr), dial(t, nodes[2].Addr)
	must(t, pipeline(silent, "Q.TAKE 1 hole BLOCK 0 LEASE 500"))
	waitQueue(t, producer, "hole", "waiting 1")
	must(t, pipeline(live, "Q.TAKE 1 hole BLOCK 0"))
	waitQueue(t, producer, "hole", "waiting 2")
	pushed := time.Now()
	expectLine(t, producer, "1", "RPUSH hole job")
	receiveLease(t, live, "hole job 2")
	expectNotEarly(t, pushed, 500*time.Millisecond)
}

func takeByPriority(t *testing.T, nodes []*localcluster.Node) {
	worker, producer := dial(t, nodes[0].Addr), dial(t, nodes[1].Addr)
	must(t, pipeline(worker, "Q.TAKE 2 high low BLOCK 0"))
	waitQueue(t, producer, "low", "waiting 1")
	must(t, pipeline(producer, "MULTI", "RPUSH low l", "RPUSH high h", "EXEC"))
	expectReplies(t, producer, "OK", "QUEUED", "QUEUED", "[1 1]")
	receiveLease(t, worker, "high h 1")
	take(t, worker, "low l 1", "2 high low")
}

func boundedQueue(t *testing.T, nodes []*localcluster.Node) {
	conn := dial(t, nodes[0].Addr)
	expectLine(t, conn, "OK", "Q.POLICY SET bounded max-length 100")
	var producers errgroup.Group
	var accepted atomic.Int64
	onEveryNode(t, &producers, nodes, func(conn *respclient.Conn) error {
		for range 20 {
			switch reply, err := conn.Do("RPUSH", "bounded", "a", "b", "c"); {
			case err == nil && reply.Int <= 100:
				accepted.Add(3)
			case respclient.ErrorCode(err) != "QUEUEFULL":
				return fmt.Errorf("a push got %s, %v", reply, err)
			}
		}
		return nil
	})
	must(t, producers.Wait())
	if got := listed(t, nodes[1], "bounded"); accepted.Load() != 99 || !slices.Equal(got, slices.Repeat([]string{"a", "b", "c"}, 33)) {
		t.Fatalf("%d elements were accepted, and the list is %v", accepted.Load(), got)
	}
	expectLine(t, conn, "1", "Q.PUSH bounded last")
	if reply, err := conn.Do("Q.PUSH", "bounded", "extra", "DEDUP", "id"); respclient.ErrorCode(err) != "QUEUEFULL" {
		t.Fatalf("a push to a full list got %s, %v", reply, err)
	}
	expectLine(t, conn, "a", "LPOP bounded")
	expectLine(t, conn, "1", "Q.PUSH bounded extra DEDUP id")
}

func reclaimedJob(t *testing.T, nodes []*localcluster.Node) {
	dying, live := dial(t, nodes[0].Addr), dial(t, nodes[1].Addr)
	finish := func() {
		must(t, pipeline(live, "BLMOVE todo doing LEFT LEFT 0", "LREM doing 1 same"))
		expectReplies(t, live, "same", "1")
	}
	expectLine(t, live, "OK", "Q.POLICY SET doing reclaim-after 1000")
	expectLine(t, live, "3", "RPUSH todo same same same")
	finish()
	moved := time.Now()
	expectLine(t, dying, "same", "BLMOVE todo doing LEFT LEFT 0")
	must(t, dying.Close())
	finish()
	finish()
	expectNotEarly(t, moved, time.Second)
	expectLine(t, live, "(nil)", "BLMOVE todo doing LEFT LEFT 1.2")
	waitQueue(t, live, "todo", "ready 0", "total-returned 1")
	waitQueue(t, live, "doing", "ready 0", "reclaimable 0")
}

func tiedToConnection(t *testing.T, nodes []*localcluster.Node) {
	for _, node := range nodes {
		worker, other := dial(t, node.Addr), dial(t, nodes[0].Addr)
		expectLine(t, worker, "2", "RPUSH tied loose bound")
		loose := take(t, worker, "tied loose 1", "1 tied LEASE "+anHour)
		take(t, worker, "tied bound 1", "1 tied TIED LEASE "+anHour)
		must(t, worker.Close())
		expect(t, other, "2", "Q.ACK", "tied", loose, take(t, other, "tied bound 2", "1 tied BLOCK 0"))
	}
}

func queueCommandsIn(protocol string, mapKind respclient.Kind) func(*testing.T, []*localcluster.Node) {
	return func(t *testing.T, nodes []*localcluster.Node) {
		conn, key := dial(t, nodes[2].Addr), "resp"+protocol
		send := func(lines string) {
			must(t, pipeline(conn, strings.Split(strings.ReplaceAll(lines, "KEY", key), "; ")...))
		}
		_, err := conn.Do("HELLO", protocol)
		must(t, err)
		send("Q.POLICY SET KEY archive-length 5; Q.PUSH KEY a DEDUP 1; Q.PUSH KEY a DEDUP 1; Q.PUSH KEY b; Q.TAKE 1 KEY; Q.TAKE 1 KEY; Q.TAKE 1 KEY")
		expectReplies(t, conn, "OK", "1", "0", "1")
		a, b := receiveLease(t, conn, key+" a 1"), receiveLease(t, conn, key+" b 1")
		expectReplies(t, conn, "[]")

		send(fmt.Sprintf("MULTI; Q.TAKE 1 KEY BLOCK 0; Q.EXTEND KEY %[1]s 5000; Q.ACK KEY %[2]s; Q.PENDING KEY; Q.NACK KEY %[1]s; Q.PUSH KEY c; LRANGE KEY:done 0 -1; EXEC", a, b))
		expectReplies(t, conn, "OK")
		expectReplies(t, conn, slices.Repeat([]string{"QUEUED"}, 7)...)
		expectReplies(t, conn, "[[] 1 1 [["+a+" a 1 5000]] 1 1 [b]]")

		send("Q.INFO KEY; Q.POLICY GET KEY; Q.POLICY LIST")
		for _, want := range []string{"[ready 2 leased 0 ", " archive-length 5 ", key + " [archive-length 5]"} {
			if reply, err := conn.Receive(); err != nil || reply.Kind != mapKind || !strings.Contains(reply.String(), want) {
				t.Errorf("got %c%s, %v; want %c with %q", reply.Kind, reply, err, mapKind, want)
			}
		}
	}
}

func policyHelp(t *testing.T, nodes []*localcluster.Node) {
	reply, err := dial(t, nodes[0].Addr).Do("Q.POLICY", "HELP")
	must(t, err)
	for _, want := range []string{"SET pattern field value", "GET key", "DEL pattern", "LIST"} {
		if !strings.Contains(reply.String(), want) {
			t.Errorf("no %q in %s", want, reply)
		}
	}
}

func TestQueueAcknowledgesAmongManyLeases(t *testing.T) {
	t.Parallel()
	const rounds, each = 20, 10_000
	conn := dial(t, startCluster(t, 1).Nodes[0].Addr)
	push, acknowledge := append([]string{"RPUSH", "q"}, numbered("e", each)...), []string{"Q.ACK", "q"}
	for round := range rounds {
		expect(t, conn, strconv.Itoa(each), push...)
		reply, err := conn.Do("Q.TAKE", "1", "q", "COUNT", strconv.Itoa(each), "LEASE", anHour)
		if err != nil || len(reply.Items) != each {
			t.Fatalf("took %d, %v", len(reply.Items), err)
		}
		acknowledge = append(acknowledge, reply.Items[round*(each-1)/(rounds-1)].Items[1].String())
	}
	expect(t, conn, strconv.Itoa(rounds), acknowledge...)
	expect(t, conn, "0", acknowledge...)
	waitQueue(t, conn, "q", "ready 0", fmt.Sprint("leased ", rounds*each-rounds))
}
