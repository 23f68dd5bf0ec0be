package resp

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

func library(t *testing.T, address string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: address, Protocol: 2, DisableIdentity: true, ReadTimeout: patience})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// slowEntries returns a client's entries in the slow log, latest first.
func slowEntries(of *client) (entries []redis.SlowLog) {
	all, err := library(of.t, of.RemoteAddr().String()).SlowLogGet(of.t.Context(), -1).Result()
	of.must(err)
	for _, entry := range all {
		if entry.ClientAddr == of.LocalAddr().String() {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (c *client) expectSlow(want string) redis.SlowLog {
	c.t.Helper()
	entry := slowEntries(c)[0]
	if got := strings.Join(entry.Args, ","); got != want {
		c.t.Fatalf("the slow log has %.300s, want %.300s", got, want)
	}
	return entry
}

// checkSlowLog is also run against Redis.
func checkSlowLog(c *client) {
	c.check("CONFIG SET slowlog-log-slower-than 0", "+OK")
	c.check("CLIENT SETNAME worker", "+OK")
	long, lastID := strings.Repeat("x", 128), int64(-1)
	for _, step := range [][2]string{
		{"CONFIG SET slowlog-max-len 100", "CONFIG,SET,slowlog-max-len,100"},
		{"SET k " + long, "SET,k," + long},
		{"ECHO " + long + "yz", "ECHO," + long + "... (2 more bytes)"},
		{"DEL" + strings.Repeat(" k", 31), "DEL" + strings.Repeat(",k", 31)},
		{"DEL" + strings.Repeat(" k", 32), "DEL" + strings.Repeat(",k", 30) + ",... (2 more arguments)"},
		{"AUTH default sesame", "AUTH,(redacted),(redacted)"},
		{"HELLO 2 AUTH default sesame", "HELLO,2,AUTH,(redacted),(redacted)"},
		{`CONFIG SET requirepass ""`, "CONFIG,SET,requirepass,(redacted)"},
	} {
		c.ask(step[0])
		entry := c.expectSlow(step[1])
		if entry.ID <= lastID || entry.ClientName != "worker" || time.Since(entry.Time).Abs() > patience {
			c.t.Errorf("after id %d came %+v", lastID, entry)
		}
		lastID = entry.ID
	}
}

func TestSlowLog(t *testing.T) { checkSlowLog(start(t).dial()) }

func TestCommandsThatAreAnsweredTogetherShareAnEntry(t *testing.T) {
	c := start(t).dial()
	c.check("CONFIG SET slowlog-log-slower-than 0", "+OK")
	c.send("SET a b", "DBSIZE", "MULTI", "GET "+strings.Repeat("k", 200), "EXEC")
	c.expect("+OK", ":1", "+OK", "+QUEUED", "*1 $-1")
	c.expectSlow("SET a,DBSIZE,MULTI,GET " + strings.Repeat("k", 124) + ",EXEC")
	c.write("MULTI\r\n" + strings.Repeat("DEL k\r\n", 40) + "EXEC\r\n")
	for range 42 {
		c.reply()
	}
	c.expectSlow("MULTI" + strings.Repeat(",DEL k", 30) + ",... (11 more arguments)")
	c.check("CONFIG GET maxmemory", "*2 ...")
	if entries := slowEntries(c); entries[1].Args[0] != "MULTI" {
		t.Errorf("the node's own command was logged: %v", entries[1].Args)
	}
}

func TestWaitingForTheClusterIsSlowAndWaitingInLineIsNot(t *testing.T) {
	const delay = 400 * time.Millisecond
	f := start(t)
	c, waiter, held := f.dial(), f.dial(), gated()
	c.check(fmt.Sprintf("CONFIG SET slowlog-log-slower-than %d latency-monitor-threshold %d", delay.Microseconds(), delay.Milliseconds()), "+OK")
	waiter.send("BLPOP q 0")
	c.awaitBlocked(1)
	f.plan(held)
	c.send("RPUSH q a")
	<-held.arrived
	time.Sleep(delay)
	close(held.gate)
	c.expect(":1")
	waiter.expect("*2 $1 q $1 a")
	took := c.expectSlow("RPUSH,q,a").Duration
	if entries := slowEntries(waiter); took < delay || len(entries) > 0 {
		t.Errorf("the push took %v, and the waiter has %v", took, entries)
	}

	var at, latest, longest int64
	_, err := fmt.Sscanf(c.ask("LATENCY LATEST"), "*1 *4 $7 command :%d :%d :%d", &at, &latest, &longest)
	if err != nil || latest != took.Milliseconds() || longest != latest {
		t.Errorf("the spikes are %d and %d ms (%v), want %v", latest, longest, err, took)
	}
	c.check("LATENCY HISTORY command", fmt.Sprintf("*1 *2 :%d :%d", at, latest))
	c.check("LATENCY RESET fork", ":0")
	c.check("LATENCY RESET command", ":1")
	c.check("LATENCY LATEST", "*0")

	var bound int64
	_, err = fmt.Sscanf(c.ask("LATENCY HISTOGRAM RPUSH blpop rpush"), "*2 $5 rpush *4 $5 calls :1 $14 histogram_usec *2 :%d :1", &bound)
	if err != nil || bound < took.Microseconds() || bound/2 > took.Microseconds() {
		t.Errorf("%v is counted under %d µs (%v)", took, bound, err)
	}
	c.check("CONFIG RESETSTAT", "+OK")
	c.check("LATENCY HISTOGRAM rpush config", "*2 $16 config|resetstat *4 $5 calls :1 ...")
}

func TestTheSlowLogIsBoundedInBytes(t *testing.T) {
	const sent = 3000
	c := start(t).dial()
	c.check("CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 1000000000000", "+OK")
	c.check("CLIENT SETNAME "+strings.Repeat("n", 4<<10), "+OK")
	c.write("CLIENT REPLY OFF\r\n" + strings.Repeat("PING\r\n", sent))
	c.check("CLIENT REPLY ON", "+OK")
	var kept int
	if _, err := fmt.Sscanf(c.ask("SLOWLOG LEN"), ":%d", &kept); err != nil || kept < sent/2 || kept*4<<10 > 8<<20 {
		t.Errorf("%d entries are kept (%v)", kept, err)
	}
}
