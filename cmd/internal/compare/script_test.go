//go:build external

package compare

import (
	_ "embed"
	"strings"
	"testing"
)

// scriptCases has a script on each line.
//
//go:embed testdata/scripts.lua
var scriptCases string

const unknownInScript = "Unknown Redis command called from script"

func TestScriptsAgreeWithRedis(t *testing.T) {
	e := &episode{t: t, servers: startServers(t)}
	commands := []command{
		{"EVAL", "return 1", "x"}, {"EVAL", "return 1", "-1"}, {"EVAL", "return 1", "2", "k"}, {"EVAL", "return 1"},
		{"EVALSHA", "short", "x"}, {"EVALSHA", strings.Repeat("a", 40), "0"}, {"SCRIPT", "LOAD", "return 1"},
		{"EVALSHA_RO", "E0E1F9FABFC9D4800C877A703B823AC0578FF8DB", "0"}, {"SCRIPT", "FLUSH", "x"}, {"SCRIPT", "EXISTS"},
		{"SCRIPT", "EXISTS", "e0e1f9fabfc9d4800c877a703b823ac0578ff8db", "x"}, {"SCRIPT", "FLUSH", "async"},
		{"EVAL_RO", "return redis.call('del', 'k')", "0"}, {"EVAL", "#!lua flags=no-writes\nreturn redis.call('del', 'k')", "0"},
		{"EVAL", "#!lua flags=x\nreturn 1", "0"}, {"EVAL", "#!js\nreturn 1", "0"}, {"EVAL", "local a\n\nreturn a.b", "0"},
		{"EVAL_RO", "#!lua\nreturn 1", "0"}, {"EVAL_RO", "#!lua flags=no-writes,allow-stale\nreturn 1", "0"},
		{"EVAL", "#!lua flags=allow-oom,no-cluster flags=allow-cross-slot-keys\nreturn redis.call('del', 'k')", "0"},
		{"MULTI"}, {"EVAL", "return redis.call('incr', 'n')", "0"}, {"EVAL", "error('x')", "0"}, {"EXEC"},
	}
	for line := range strings.Lines(scriptCases) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "--") {
			commands = append(commands, command{"EVAL", line, "2", "k", "l", "a", "10", "\x00\xff"})
		}
	}
	for _, protocol := range []string{"2", "3"} {
		redis, raftlist := e.dial("Redis", e.servers.redis), e.dial("raftlist", e.servers.raftlist)
		for _, s := range []socket{redis, raftlist} {
			s.ask("HELLO", protocol)
			s.ask("FLUSHALL")
		}
		for _, c := range commands {
			// Our error for an unknown command also names it.
			want := strings.Replace(redis.ask(c...).String(), unknownInScript, unknownInScript+": 'nonesuch'", 1)
			if got := raftlist.ask(c...).String(); got != want {
				t.Errorf("RESP%s %q\n   Redis: %q\nraftlist: %q", protocol, c[:min(len(c), 2)], want, got)
			}
		}
	}
}
