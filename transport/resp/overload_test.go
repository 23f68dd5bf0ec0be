package resp

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"raftlist/transport/resp/budget"
)

func buffersOf(bytes int) func(*Server) { return func(s *Server) { s.LimitBuffers(bytes) } }

func (f *fixture) awaitEvictions(n int64) {
	eventually(f.t, fmt.Sprint(n, " clients are disconnected"), func() bool { return f.server.node.Counters.EvictedClients.Load() >= n })
}

func TestTransactionsThatTogetherPassTheBudgetAllFinish(t *testing.T) {
	const limit, clients, commands, size = 1 << 20, 8, 20, 100 << 10
	f := start(t, buffersOf(limit))
	input := "MULTI\r\n" + strings.Repeat(encode("RPUSH", "q", strings.Repeat("x", size)), commands) + "EXEC\r\n"
	var writers sync.WaitGroup
	var all []*client
	for range clients {
		c := f.dial()
		all = append(all, c)
		writers.Go(func() { _, _ = io.WriteString(c, input) }) // A failure shows in the replies.
	}
	observer := f.dial()
	eventually(t, "all have run", func() bool {
		if claimed := f.server.budget.Claimed(); claimed > limit+2*len(input) {
			t.Fatalf("connections hold %d bytes", claimed)
		}
		return observer.ask("LLEN q") == fmt.Sprint(":", clients*commands)
	})
	writers.Wait()
	eventually(t, "the claims are back", func() bool { return f.server.budget.Claimed() == 0 })
	for _, c := range all {
		c.expect("+OK")
	}
}

func TestStalledSendersMakeWayOnlyWhenOthersWait(t *testing.T) {
	large := encode("RPUSH", "q", strings.Repeat("x", 2<<20))
	for name, input := range map[string]string{"command": large[:100], "transaction": "MULTI\r\n" + large} {
		t.Run(name, func(t *testing.T) {
			f := start(t, buffersOf(1<<20))
			stalled, idle, sender := f.dial(), f.dial(), f.dial()
			idle.write("*2\r\n$4\r\nECHO\r\n$2\r\nh")
			stalled.write(input)
			f.awaitSessions(3)
			eventually(t, "it holds memory", func() bool { return f.server.clients.find(1).account.Pinned() > 0 })
			for range budget.StalledReviews + 2 {
				f.server.budget.AwaitReview(t.Context())
			}
			if f.server.node.Counters.EvictedClients.Load() > 0 {
				t.Fatal("a client was disconnected though nobody waited")
			}
			sender.write(large)
			sender.expect(":1")
			f.awaitEvictions(1)
			idle.write("i\r\n")
			idle.expect("$2 hi")
		})
	}
}

func TestAPipelineBehindABlockedPopStaysWithinTheBudget(t *testing.T) {
	f := start(t, buffersOf(256<<10))
	waiter, other := f.dial(), f.dial()
	waiter.send("BLPOP k 0")
	other.awaitBlocked(1)
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() { _, _ = io.WriteString(waiter, encode("RPUSH", "q", strings.Repeat("x", 2<<20))) })
	eventually(t, "it has read ahead", func() bool { return f.server.budget.Claimed() > 0 })
	other.check("RPUSH k a", ":1")
	waiter.expect("*2 $1 k $1 a", ":1")
}

func TestClientsThatNeverReadAreDisconnected(t *testing.T) {
	for _, mode := range []string{"READWRITE", "READONLY"} {
		t.Run(mode, func(t *testing.T) {
			const limit, clients, size = 2 << 20, 6, 1 << 20
			f := start(t, buffersOf(limit))
			good := f.dial()
			good.write(encode("SET", "k", strings.Repeat("x", size)))
			good.expect("+OK")
			for range clients {
				f.dial().write(mode + "\r\n" + strings.Repeat("GET k\r\n", 50))
			}
			eventually(t, "one is disconnected", func() bool {
				if unsent := f.server.budget.Unsent().Load(); unsent > 2*limit+2*clients*size {
					t.Fatalf("%d bytes of replies are buffered", unsent)
				}
				good.check("LLEN q", ":0")
				return f.server.node.Counters.EvictedClients.Load() > 0
			})
			f.awaitEvictions(clients - 1)
			good.check("PING", "+PONG")
			for _, c := range f.server.clients.open() {
				c.Kill()
			}
			eventually(t, "no reply is counted", func() bool { return f.server.budget.Unsent().Load() == 0 })
		})
	}
}

func TestSilentClientsAreProbed(t *testing.T) {
	f := start(t)
	f.dial().check("PING", "+PONG")
	raw, err := f.accepted(1).SyscallConn()
	if err != nil {
		t.Fatal(err)
	}
	var on, interval, count int
	err = raw.Control(func(fd uintptr) {
		on, _ = unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_KEEPALIVE)
		interval, _ = unix.GetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_KEEPINTVL)
		count, _ = unix.GetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_KEEPCNT)
	})
	if err != nil || on == 0 || interval != 5 || count != 3 {
		t.Errorf("keep-alive is %d, with %d probes every %d s; %v", on, count, interval, err)
	}
}
