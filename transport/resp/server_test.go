package resp

import (
	"context"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"raftlist/fsm"
)

func TestShutdownFinishesOpsAndEndsWaits(t *testing.T) {
	f := start(t)
	idle, waiter, busy, held := f.dial(), f.dial(), f.dial(), gated()
	waiter.send("BLPOP k 0", "RPUSH behind x")
	idle.awaitBlocked(1)
	f.plan(held)
	busy.send("RPUSH k a", "LLEN k", "LLEN behind")
	<-held.arrived
	go f.server.Shutdown(context.Background())
	idle.expectClosed()
	waiter.expectClosed()
	close(held.gate)
	busy.expect(":1", ":1", ":0")
	busy.expectClosed()
}

func TestShutdownWaitsNoLongerThanItsContext(t *testing.T) {
	f := start(t)
	c, held := f.dial(), gated()
	f.plan(held)
	c.send("RPUSH k a")
	<-held.arrived
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	f.server.Shutdown(ctx)
	c.expectClosed()
	close(held.gate)
}

func TestConnectionsAreLimited(t *testing.T) {
	f := start(t, func(s *Server) { s.clients.max = 1 })
	first, second := f.dial(), f.dial()
	second.expect("-ERR max number of clients reached")
	second.expectClosed()
	first.check("QUIT", "+OK")
	eventually(t, "there is room", func() bool { return f.server.clients.find(1) == nil })
	f.dial().check("PING", "+PONG")

	for files, want := range map[uint64]int{256: 128, 1024: 768, 1 << 63: 20_000} {
		if got := connectionsWithin(files); got != want {
			t.Errorf("%d files allow %d connections, want %d", files, got, want)
		}
	}
}

type failingListener struct {
	net.Listener
	failures int
}

func (l *failingListener) Accept() (net.Conn, error) {
	if l.failures--; l.failures >= 0 {
		return nil, syscall.EMFILE
	}
	return l.Listener.Accept()
}

func TestAcceptBacksOffAndRecovers(t *testing.T) {
	began := time.Now()
	startOn(t, &failingListener{listen(t), 4}).dial().check("PING", "+PONG")
	if took := time.Since(began); took < (5+10+20+40)*time.Millisecond {
		t.Errorf("four failures were retried within %v", took)
	}
}

func TestInfo(t *testing.T) {
	c := start(t).dial()
	c.send("RPUSH k a", "GET k", "GET", "EXPIRE k 100")
	c.expect(":1", "-WRONGTYPE...", "-ERR...", ":1")
	for request, wants := range map[string][]string{
		"INFO": {"# Server\r\nredis_version:7.2.0\r\nraftlist_version:test", "redis_mode:standalone", "uptime_in_days:0\r\n\r\n# Clients", "loading:0",
			"connected_clients:1", "maxmemory_human:1.00G", "used_memory_peak_human:", "role:master", "db0:keys=1,expires=1,"},
		"INFO Raft": {" # Raft\r\nraft_state:leader\r\nraft_leader:one\r\nraft_term:3\r\nraft_voters:1\r\nraft_applied_index:7\r\n"},
		"INFO all":  {"cmdstat_rpush:calls=1,", "rejected_calls=1,failed_calls=1\r\n", "# Keyspace"},
	} {
		info := c.ask(request)
		for _, want := range wants {
			if !strings.Contains(info, want) {
				t.Errorf("%s lacks %q:\n%s", request, want, info)
			}
		}
	}
	c.check("CONFIG RESETSTAT", "+OK")
	if info := c.ask("INFO commandstats") + c.ask("INFO"); strings.Count(info, "cmdstat_") != 1 {
		t.Errorf("want only CONFIG RESETSTAT counted, and only when asked for:\n%s", info)
	}
}

func TestGoRedisUnderstandsTheDescriptions(t *testing.T) {
	f := start(t)
	for _, protocol := range []int{2, 3} {
		client := redis.NewClient(&redis.Options{Addr: f.address, Protocol: protocol, DB: 2, ClientName: "worker", ReadTimeout: patience})
		defer func() { _ = client.Close() }()
		info, err := client.ClientInfo(t.Context()).Result()
		if err != nil || info.Name != "worker" || info.DB != 2 || info.Resp != protocol || !strings.HasPrefix(info.LibName, "go-redis") || info.LastCmd != "client|info" {
			t.Errorf("CLIENT INFO gave %+v, %v", info, err)
		}
		count := len(fsm.Commands().All())
		commands, err := client.Command(t.Context()).Result()
		if err != nil || len(commands) != len(f.server.node.Public()) || !commands["llen"].ReadOnly || commands["lmove"].LastKeyPos != 2 {
			t.Errorf("COMMAND gave %d commands and subcommands, %v", len(commands), err)
		}
		if got, err := client.Do(t.Context(), "COMMAND", "COUNT").Int(); got != count {
			t.Errorf("COMMAND COUNT gave %d, %v", got, err)
		}
	}
}

func TestCommandDocsIsOneWellFormedReply(t *testing.T) {
	c := start(t).dial()
	c.send("COMMAND DOCS", "HELLO 3", "COMMAND DOCS", "COMMAND DOCS ping", "COMMAND DOCS"+strings.Repeat(" set", 4097))
	c.expect("*...", "%7...", "%...")
	want := "$9 arguments *1 %4 $4 name $7 message $4 type $6 string $12 display_text $7 message $5 flags ~1 +optional"
	if got := c.reply(); !strings.HasPrefix(got, "%1 $4 ping %3 $7 summary") || !strings.HasSuffix(got, want) {
		t.Error(got)
	}
	c.expect("-ERR name at most...")
}
