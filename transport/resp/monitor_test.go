package resp

import (
	"io"
	"regexp"
	"strings"
	"testing"
)

var monitorLine = regexp.MustCompile(`^\+\d{10}\.\d{6} \[(\d+) (\S+)\] (.*)$`)

// expectLines reads MONITOR's lines for the commands of a client. Each want is a database and a command.
func (c *client) expectLines(from *client, wants ...string) {
	c.t.Helper()
	for _, want := range wants {
		got := c.reply()
		if parts := monitorLine.FindStringSubmatch(got); parts == nil || parts[2] != from.LocalAddr().String() || parts[1]+" "+parts[3] != want {
			c.t.Fatalf("got %.300s, want %.300s from %s", got, want, from.LocalAddr())
		}
	}
}

// checkMonitor is also run against Redis.
func checkMonitor(watcher, c *client) {
	c.check("SET early v", "+OK")
	watcher.check("MONITOR", "+OK")
	for _, step := range [][]string{
		{`SET k "a\"\\\n\r\t\a\b\x00\xff\x7f ~"`, `0 "SET" "k" "a\"\\\n\r\t\a\b\x00\xff\x7f ~"`},
		{"select 2", `2 "select" "2"`},
		{"CONFIG SET requirepass \"\""}, {"nosuch"}, {"GET"},
		{"AUTH sesame", `2 "AUTH" "(redacted)"`},
		{"AUTH default sesame", `2 "AUTH" "(redacted)" "(redacted)"`},
		{"HELLO 2 AUTH default sesame SETNAME n", `2 "HELLO" "2" "AUTH" "(redacted)" "(redacted)" "SETNAME" "n"`},
		{"MULTI", `2 "MULTI"`}, {"GET never"}, {"DISCARD", `2 "DISCARD"`},
		{"MULTI", `2 "MULTI"`}, {"SET a b"}, {"SELECT 3"}, {"MONITOR"}, {"GET a"},
		{"EXEC", `2 "SET" "a" "b"`, `3 "SELECT" "3"`, `3 "GET" "a"`, `3 "EXEC"`},
		{"BLPOP q 0.001", `3 "BLPOP" "q" "0.001"`},
		{"PING", `3 "PING"`},
	} {
		if got := c.ask(step[0]); step[0] == "EXEC" && got != "*4 +OK +OK -ERR MONITOR isn't allowed for DENY BLOCKING client $-1" {
			c.t.Errorf("EXEC gave %s", got)
		}
		watcher.expectLines(c, step[1:]...)
	}
	if list := c.ask("CLIENT LIST"); strings.Count(list, "flags=O") != 1 {
		c.t.Error(list)
	}

	for _, onData := range []string{"GET k", "SET k v", "PUBLISH a b", `EVAL "return 1" 0`} {
		watcher.check(onData, "-ERR Replica can't interact with the keyspace")
	}
	watcher.send("MONITOR", "PING")
	watcher.expect("+PONG")
	watcher.expectLines(watcher, `0 "PING"`)
	watcher.check("RESET", "+RESET")
	c.check("PING", "+PONG")
	watcher.check("GET early", "$1 v")
}

func TestMonitor(t *testing.T) {
	f := start(t)
	checkMonitor(f.dial(), f.dial())
	if f.server.Monitors().Watched() {
		t.Error("commands are still shown after RESET")
	}
}

func TestNoPasswordIsShownEvenInTheWrongPlace(t *testing.T) {
	f := start(t, withPassword)
	watcher, c := f.dial(), f.dial()
	watcher.check("MONITOR", "-NOAUTH ...")
	watcher.send("AUTH sesame", "MONITOR")
	watcher.expect("+OK", "+OK")
	for _, command := range []string{
		"HELLO sesame", "HELLO 3 AUTH sesame", "HELLO 3 default sesame", "HELLO 9 AUTH default sesame", "HELLO AUTH default sesame",
		"HELLO 2 AUTH setname sesame", "AUTH default sesame x", "AUTH sesame",
	} {
		c.ask(command)
		if line := watcher.reply(); strings.Contains(line, "sesame") || !strings.Contains(line, "(redacted)") {
			t.Errorf("%s shows as %s", command, line)
		}
	}
	c.send("MULTI", "AUTH sesame", "CONFIG SET requirepass sesame", "EXEC")
	watcher.expectLines(c, `0 "MULTI"`, `0 "AUTH" "(redacted)"`, `0 "EXEC"`)
}

func TestAVeryLongLineIsCutShort(t *testing.T) {
	f := start(t)
	watcher, c, kept := f.dial(), f.dial(), strings.Repeat("x", 256<<10-len("RPUSH"+"k"))
	watcher.check("MONITOR", "+OK")
	c.write(encode("RPUSH", "k", kept+"12345", "a", "b"))
	c.expect(":3")
	watcher.expectLines(c, `0 "RPUSH" "k" "`+kept+`... (5 more bytes)" "... (2 more arguments)"`)
}

func TestAWatcherThatFallsBehindIsDisconnected(t *testing.T) {
	f := start(t, func(s *Server) { s.Monitors().BacklogBytes = 1 << 20 })
	slow, quick, c, value := f.dial(), f.dial(), f.dial(), strings.Repeat("x", 128<<10)
	slow.check("MONITOR", "+OK")
	quick.check("MONITOR", "+OK")
	eventually(t, "a watcher is evicted", func() bool {
		c.write(encode("SET", "k", value))
		c.expect("+OK")
		quick.expectLines(c, `0 "SET" "k" "`+value+`"`)
		return f.server.node.Counters.EvictedClients.Load() == 1
	})
	_, err := io.Copy(io.Discard, slow.reader)
	slow.must(err)
	c.check("PING", "+PONG")
	quick.expectLines(c, `0 "PING"`)
	quick.must(quick.Close())
	eventually(t, "nobody watches", func() bool { return !f.server.Monitors().Watched() })
}

func TestLinesNeverSplitAReplyNorFollowReset(t *testing.T) {
	f := start(t)
	watcher, c, large := f.dial(), f.dial(), strings.Repeat("x", roundBytes)
	watcher.check("MONITOR", "+OK")
	c.write("CLIENT REPLY OFF\r\n" + strings.Repeat("PING\r\n", 5000) + "CLIENT REPLY ON\r\n")
	watcher.write("MULTI\r\n" + encode("ECHO", large) + "PING\r\nEXEC\r\nRESET\r\n")
	for _, want := range []string{"+OK", "+QUEUED", "+QUEUED", "*2 $1048576 " + large + " +PONG", "+RESET"} {
		got := watcher.reply()
		for monitorLine.MatchString(got[:min(len(got), 100)]) {
			got = watcher.reply()
		}
		if got != want {
			t.Fatalf("got %.60q, want %.60q", got, want)
		}
	}
	c.expect("+OK")
	watcher.check("PING", "+PONG")
}
