//go:build external

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// client runs other people's programs against one port.
type client struct {
	t          *testing.T
	addr, port string
}

func TestRedisToolsThroughEveryPortOfDev(t *testing.T) {
	t.Parallel()
	first := freePorts(t, 3)
	for _, row := range start(t, devOn(t, first)).waitForTable(first, 3) {
		_, port, err := net.SplitHostPort(row.addr)
		must(t, err)
		for name, use := range map[string]func(client){
			"command":         client.command,
			"interactive":     client.interactive,
			"pipe":            client.pipe,
			"scan":            client.scan,
			"bigkeys":         client.bigKeys,
			"redis-benchmark": client.benchmark,
			"redis-py":        client.python,
		} {
			t.Run(row.name+"/"+name, func(t *testing.T) {
				expect(t, dial(t, row.addr), "OK", "FLUSHALL")
				use(client{t: t, addr: row.addr, port: port})
			})
		}
	}
}

func (c client) run(input, name string, args ...string) string {
	c.t.Helper()
	cmd := exec.CommandContext(patient(c.t), name, args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", name, err, output)
	}
	return string(output)
}

func (c client) cli(input string, args ...string) string {
	c.t.Helper()
	return c.run(input, "redis-cli", append([]string{"-p", c.port}, args...)...)
}

func (c client) match(output, pattern string) {
	c.t.Helper()
	if !regexp.MustCompile(pattern).MatchString(output) {
		c.t.Errorf("no %q in:\n%s", pattern, output)
	}
}

func (c client) command() {
	c.match(c.cli("", "rpush", "jobs", "a", "b c"), `^2\n$`)
	c.match(c.cli("", "-3", "lrange", "jobs", "0", "-1"), `^a\nb c\n$`)
}

func (c client) interactive() {
	// Without this reply redis-cli would quietly take its hints from a table of its own.
	c.match(c.cli("", "command", "docs"), `(?s)\nrpush\nsummary\n.*\narguments\n`)
	cmd := exec.Command("redis-cli", "-p", c.port)
	cmd.Env = append(os.Environ(), "TERM=xterm", "HOME="+c.t.TempDir())
	terminal := startOnTerminal(c.t, cmd)
	prompt := regexp.QuoteMeta(c.addr + "> ")
	terminal.waitFor(prompt)
	terminal.press("rpush ")
	terminal.waitFor(`key element \[element \.\.\.\]`)
	terminal.press("jobs a\r")
	terminal.waitFor(`(?s)\(integer\) 1.*?` + prompt)
	terminal.press("help lmove\r")
	terminal.waitFor(`(?s)source destination LEFT\|RIGHT LEFT\|RIGHT.*summary:.*group:\S* list`)
}

func (c client) pipe() {
	input := strings.Repeat("RPUSH jobs \"a b\"\r\n\n*3\r\n$5\r\nRPUSH\r\n$4\r\njobs\r\n$1\r\nc\r\n", 5000)
	c.match(c.cli(input, "--pipe"), "errors: 0, replies: 10000")
	conn := dial(c.t, c.addr)
	expect(c.t, conn, "10000", "LLEN", "jobs")
	expect(c.t, conn, "[a b c]", "LRANGE", "jobs", "-2", "-1")
}

func (c client) scan() {
	var input strings.Builder
	var want []string
	for i := range 100 {
		want = append(want, fmt.Sprintf("queue:%02d", i))
		fmt.Fprintf(&input, "RPUSH %s a\nSET other:%d a\n", want[i], i)
	}
	c.cli(input.String(), "--pipe")
	got := strings.Fields(c.cli("", "--scan", "--pattern", "queue:*"))
	if slices.Sort(got); !slices.Equal(got, want) {
		c.t.Errorf("got %q, want %q", got, want)
	}
}

func (c client) bigKeys() {
	c.cli("RPUSH short a\nRPUSH long a b c\nSET text hello\n", "--pipe")
	output := c.cli("", "--bigkeys")
	c.match(output, `Biggest +list found \W*long\W* has 3 items`)
	c.match(output, `Biggest string found \W*text\W* has 5 bytes`)
}

func (c client) benchmark() {
	output := c.run("", "redis-benchmark", "-p", c.port, "-t", "lpush,rpush,lpop,rpop,lrange", "-n", "200", "-c", "20", "--csv")
	for _, test := range []string{"LPUSH", "RPUSH", "LPOP", "RPOP", "LRANGE_100", "LRANGE_600"} {
		c.match(output, `(?m)^"`+test+`[^"]*","[1-9]`)
	}
	if regexp.MustCompile(`(?i)warning|error`).MatchString(output) {
		c.t.Errorf("it complained:\n%s", output)
	}
}

func (c client) python() {
	script, err := os.ReadFile("testdata/redis_py.py")
	must(c.t, err)
	c.match(c.run(string(script), "python3", "-", c.port), `^RESP2 ok\nRESP3 ok\n$`)
}
