package resp

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

// jobs are numbered elements under the key q.
type jobs struct {
	add, list   string
	count, size int
}

func listOf(count, size int) jobs { return jobs{"RPUSH", "LRANGE q 0 -1", count, size} }

func (j jobs) push(c *client) {
	padding := strings.Repeat("x", j.size)
	for first, step := 0, max(1<<20/j.size, 1); first < j.count; first += step {
		args := []string{j.add, "q"}
		for i := first; i < min(first+step, j.count); i++ {
			if j.add == "ZADD" {
				args = append(args, strconv.Itoa(i))
			}
			args = append(args, fmt.Sprint("job", i, "-", padding))
		}
		c.write(encode(args...))
		c.expect(":...")
	}
}

var jobNumber = regexp.MustCompile(`^job(\d+)-`)

// numbersIn ignores a last reply that is incomplete, as a client would.
func numbersIn(replies []byte) (numbers []int) {
	// Padding completes a reply that was cut in a string, and ends one that was cut elsewhere.
	padded := slices.Concat(replies, []byte(strings.Repeat("\x00", 2<<20)+strings.Repeat("\r\n+", 100)+"\r\n"))
	for rest := padded; ; {
		var first []byte
		if first, rest = reply.Cut(rest); len(padded)-len(rest) > len(replies) {
			return numbers
		}
		for _, s := range reply.Strings(first) {
			if match := jobNumber.FindSubmatch(s[:min(len(s), 16)]); match != nil {
				n, _ := strconv.Atoi(string(match[1]))
				numbers = append(numbers, n)
			}
		}
	}
}

// expectEachOnce reads all that reaches a disconnected consumer, and compares that and what remains with what was pushed.
func (j jobs) expectEachOnce(f *fixture, consumer *client) {
	f.t.Helper()
	arrived, _ := io.ReadAll(consumer.reader) // It may end in the middle of a TLS record.
	var op entry.Command
	for word := range strings.FieldsSeq(j.list) {
		op.Args = append(op.Args, []byte(word))
	}
	listed := (&testSession{testCluster: f.testCluster}).ReadLocally(entry.Ops(nil).Append(entry.Op{Commands: []entry.Command{op}}))
	received, remaining := numbersIn(arrived), numbersIn(listed.Replies)
	all := slices.Concat(received, remaining)
	if j.add == "SADD" {
		slices.Sort(all)
	}
	if len(all) != j.count || len(remaining) == 0 {
		f.t.Fatalf("of %d jobs, %d were received and %d remain", j.count, len(received), len(remaining))
	}
	for i, n := range all {
		if n != i {
			f.t.Fatalf("job %d is in place %d, with %d received", n, i, len(received))
		}
	}
	if unsent := f.server.budget.Unsent().Load(); unsent != 0 {
		f.t.Errorf("%d bytes still count as unsent", unsent)
	}
}

// stall sends pops, reads nothing, and returns once replies wait in the node.
func (f *fixture) stall(pops string) (consumer *client, served *handle) {
	consumer = f.dial()
	served = f.server.clients.find(consumer.id())
	consumer.must(f.accepted(served.id).SetWriteBuffer(128 << 10))
	consumer.write(pops)
	eventually(f.t, "replies are queued", func() bool { return served.Unsent() > 256<<10 })
	return consumer, served
}

func TestUnsentPopsArePutBack(t *testing.T) {
	for name, test := range map[string]struct {
		jobs
		pop   string
		times int
	}{
		"small":    {listOf(8000, 300), "LPOP q", 8000},
		"medium":   {listOf(30, 100<<10), "LPOP q", 30},
		"large":    {listOf(3, 1<<20), "LPOP q", 3},
		"pieces":   {listOf(40, 100<<10), "LPOP q 35", 1},
		"blocking": {listOf(300, 10<<10), "BLPOP q 0", 310},
		"mixed":    {listOf(300, 10<<10), "LPOP q 2\r\nPING\r\nBLPOP q 0\r\nLPOP none\r\nLLEN q", 90},
		"set":      {jobs{"SADD", "SMEMBERS q", 300, 10 << 10}, "SPOP q", 300},
		"sorted":   {jobs{"ZADD", "ZRANGE q 0 -1", 300, 10 << 10}, "ZPOPMIN q", 300},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			other := f.dial()
			test.push(other)
			consumer, served := f.stall(strings.Repeat(test.pop+"\r\n", test.times))
			other.check(fmt.Sprint("CLIENT KILL ID ", served.id), ":1")
			f.awaitSessions(1)
			test.expectEachOnce(f, consumer)
		})
	}
}

func TestEveryDisconnectPutsUnsentPopsBack(t *testing.T) {
	work, pops := listOf(300, 10<<10), strings.Repeat("LPOP q\r\n", 300)
	for name, adjust := range map[string]func(*Server){
		"short of memory": buffersOf(512 << 10),
		"stalled":         func(s *Server) { s.limits.stall = 500 * time.Millisecond },
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, adjust)
			work.push(f.dial())
			consumer, _ := f.stall(pops)
			f.awaitSessions(1)
			work.expectEachOnce(f, consumer)
		})
	}
	t.Run("stop", func(t *testing.T) {
		f := start(t)
		work.push(f.dial())
		consumer, _ := f.stall(pops)
		ctx, cancel := context.WithTimeout(t.Context(), patience/3)
		defer cancel()
		if f.server.Shutdown(ctx); ctx.Err() != nil {
			t.Error("the stop left no time to put anything back")
		}
		work.expectEachOnce(f, consumer)
	})
	t.Run("input unread", func(t *testing.T) {
		f := start(t, func(s *Server) { s.limits.unsentBytes = 64 << 10 })
		work.push(f.dial())
		consumer, served := f.stall(pops)
		consumer.write(pops)
		eventually(t, "input waits", f.hasInput(served.id))
		served.Kill()
		eventually(t, "the connection has ended", func() bool { return f.server.clients.find(served.id) == nil })
		work.expectEachOnce(f, consumer)
	})
}

func TestAKillSparesThePopsThatTheKernelHas(t *testing.T) {
	f := start(t)
	work, consumer, held := listOf(30, 10<<10), f.dial(), gated()
	work.push(f.dial())
	served := f.server.clients.find(consumer.id())
	consumer.must(f.accepted(served.id).SetWriteBuffer(200 << 10))
	consumer.send("LPOP q 20")
	eventually(t, "the kernel has the reply", func() bool {
		_, taken := served.Progress()
		return taken > 200<<10 && served.Unsent() == 0
	})
	f.plan(held)
	consumer.send("LPOP q")
	<-held.arrived
	consumer.send("PING") // Unread input turns a plain close into a reset.
	eventually(t, "input waits", f.hasInput(served.id))
	served.Kill()
	close(held.gate)
	f.awaitSessions(1)
	work.expectEachOnce(f, consumer)
}

func TestQueuedPopsThatAreReadStayDone(t *testing.T) {
	f := start(t)
	other := f.dial()
	listOf(300, 10<<10).push(other)
	consumer, served := f.stall(strings.Repeat("LPOP q\r\n", 100) + "LPOP q 200\r\n")
	for range 100 {
		consumer.expect("$...")
	}
	consumer.expect("*200 ...")
	eventually(t, "nothing is held", func() bool { return f.server.budget.Unsent().Load() == 0 })
	served.Kill()
	f.awaitSessions(1)
	other.check("LLEN q", ":0")
}

func TestLatePopsArePutBackOnlyIfTheClientCannotRead(t *testing.T) {
	const givingUpTakes = 50 * time.Millisecond
	for name, test := range map[string]struct {
		leave func(*client)
		reads bool
	}{
		"closed":      {leave: func(c *client) { c.must(c.Close()) }},
		"reset":       {leave: func(c *client) { c.must(c.SetLinger(0)); c.must(c.Close()) }},
		"half closed": {leave: func(c *client) { c.must(c.CloseWrite()) }, reads: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			c, other, held := f.dial(), f.dial(), gated()
			id := c.id()
			other.check("RPUSH k a b c d e", ":5")
			f.plan(held)
			c.send("LPOP k", "BLPOP k 0", "LPOP k", "RPOP k")
			<-held.arrived
			time.Sleep(givingUpTakes)
			test.leave(c)
			f.awaitHangUp(id)
			close(held.gate)
			want := "*5 $1 a $1 b $1 c $1 d $1 e"
			if test.reads {
				c.expect("$1 a", "-"+errPutBack, "$1 c", "$1 e")
				want = "*2 $1 b $1 d"
			}
			f.awaitSessions(1)
			other.check("LRANGE k 0 -1", want)
		})
	}
}

func TestTLSPutsUnsentPopsBack(t *testing.T) {
	t.Run("killed", TestUnsentPopsArePutBack)
	t.Run("disconnected", TestEveryDisconnectPutsUnsentPopsBack)
	t.Run("read", TestQueuedPopsThatAreReadStayDone)
	t.Run("late", TestLatePopsArePutBackOnlyIfTheClientCannotRead)
}
