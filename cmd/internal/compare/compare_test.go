//go:build external

package compare

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"raftlist/cmd/internal/respclient"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of the first episode; 0 picks one")
	duration  = flag.Duration("duration", 8*time.Second, "how long to go on starting episodes")
)

func TestAgainstRedis(t *testing.T) {
	both := startServers(t)
	t.Run("every command is covered", func(t *testing.T) { checkCoverage(t, both) })

	seed := *firstSeed
	if seed == 0 {
		seed = rand.Uint64N(1e12)
	}
	fmt.Println("first seed:", seed)
	episodes, replies := 0, 0
	for start, passed := time.Now(), true; passed && (episodes == 0 || time.Since(start) < *duration); seed++ {
		passed = t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			e := &episode{generator: newGenerator(seed), t: t, seed: seed, servers: both}
			e.run()
			replies += e.compared
		})
		episodes++
	}
	fmt.Println("episodes:", episodes, "replies compared:", replies)
}

func checkCoverage(t *testing.T, both servers) {
	listed, err := respclient.Once(t.Context(), both.raftlist, "COMMAND", "LIST")
	check(t, err)
	offered := listed.Strings()
	for _, name := range offered {
		parent, _, _ := strings.Cut(name, "|")
		if _, generated := grammar[parent]; !generated && notComparable[parent] == "" {
			t.Errorf("%s needs a line in grammar, or a reason in notComparable", name)
		}
	}
	for name := range grammar {
		if !slices.Contains(offered, name) {
			t.Errorf("COMMAND LIST lacks %s", name)
		}
	}
}

// episode starts from empty servers, so its seed alone replays it.
type episode struct {
	generator
	t        *testing.T
	seed     uint64
	servers  servers
	history  []string
	compared int
	// observer asks who is blocked, and reads what is left at the end.
	observer *client
	waiters  []*waiter
}

type waiter struct {
	*client
	// pending is the blocked command and those sent behind it.
	pending []command
}

func (e *episode) record(format string, args ...any) {
	e.history = append(e.history, fmt.Sprintf(format, args...))
}

func (e *episode) fail(format string, args ...any) {
	e.t.Fatalf("%s\nreplay with -seed %d -duration 0; the last replies from Redis were:\n%s",
		fmt.Sprintf(format, args...), e.seed, strings.Join(e.history[max(len(e.history)-40, 0):], "\n"))
}

func (e *episode) run() {
	e.observer = e.connect("observer")
	e.observer.do(command{"FLUSHALL"})
	actors := []*client{e.connect("first"), e.connect("second")}
	if e.IntN(3) == 0 {
		for i := range 4 {
			e.waiters = append(e.waiters, &waiter{client: e.connect(fmt.Sprint("waiter ", i))})
		}
	}
	for range 40 {
		e.block()
		pick(e.Rand, actors).do(e.pipeline()...)
		e.collectServed()
	}
	e.compareData()
	e.releaseWaiters()
}

func (e *episode) block() {
	for _, w := range e.waiters {
		if w.pending == nil && e.IntN(3) == 0 {
			w.pending = []command{e.endlessWait(), e.expand("ECHO value")}
			// Redis has read the whole request by the time it answers the PING.
			w.send(append([]command{{"PING"}}, w.pending...)...)
			w.receive(command{"PING"})
			e.record("%s: sent %.40q", w.name, w.pending[0])
			e.collectServed()
		}
	}
}

// collectServed compares the replies of the waiters that Redis has served, and sees that the others wait in raftlist too.
func (e *episode) collectServed() (blocked int) {
	if len(e.waiters) == 0 {
		return 0
	}
	clients := e.observer.redis.ask("CLIENT", "LIST").text()
	for _, w := range e.waiters {
		if regexp.MustCompile(`\bid=` + w.redisID + ` .* flags=b`).MatchString(clients) {
			blocked++
			continue
		}
		for _, each := range w.pending {
			w.receive(each)
		}
		w.pending = nil
	}
	want := "\nblocked_clients:" + strconv.Itoa(blocked) + "\r"
	for start := time.Now(); !strings.Contains(e.observer.raftlist.ask("INFO", "clients").text(), want); {
		if time.Since(start) > patience {
			e.fail("raftlist does not have %d blocked clients, as Redis has", blocked)
		}
	}
	return blocked
}

func (e *episode) releaseWaiters() {
	for e.collectServed() > 0 {
		key := pick(e.Rand, keys)
		e.observer.do(command{"DEL", key}, command{"RPUSH", key, "last"})
	}
}

func (e *episode) compareData() {
	var reads []command
	for _, db := range []string{"1", "0"} {
		reads = append(reads, command{"SELECT", db}, command{"KEYS", "*"})
		for _, key := range keys {
			reads = append(reads, contentReads(key)...)
		}
	}
	e.observer.do(reads...)
}
