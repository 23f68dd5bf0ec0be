package fsm

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/pubsub"
	"raftlist/fsm/reply"
)

// worstInputs is a state, and what is slowest on it. In a line, # is a number below size,
// {x*N} is x written N times, ~ is a space within such an x, and a semicolon parts commands.
type worstInputs struct {
	name string
	size int
	// prepare runs once, and fill for each number.
	prepare, fill string
	loops         []string
}

const someReceipt = "0000000000000000-#"

var worstCases = []worstInputs{
	{"nothing", 1, "", "", []string{
		"LLEN k", "TIME", "DBSIZE", "FLUSHALL", "FLUSHDB", "TYPE k", "EXISTS {k~*100}", "GET {k*100000}", "RPUSH k v; LPOP k", "ZADD k 1 m; ZPOPMIN k",
		"RPUSH k {v*4000}; RPUSH k {v*4000}; LPOP k 2", "RPUSH {k*100000} v; DEL {k*100000}", "SET k {v*1000000}", "SETRANGE k 16000000 x; APPEND k {y*9000}; DEL k",
		"BITFIELD k SET u8 120000000 1; DEL k", "BITFIELD k {INCRBY~i64~3~1~*50}", "BITFIELD_RO k {GET~i64~3~*50}", "SET k v {EX~9~*50}", "SETEX k 9 v; GETEX k PERSIST; GETDEL k",
		"PSETEX k 9 v; GETSET k w; SETNX k x; STRLEN k; UNLINK k", "INCR n; DECR n; INCRBY n 5; DECRBY n 5", "INCRBYFLOAT k 1.5", "INCRBYFLOAT k 1e-4900", "INCRBYFLOAT k 1e-10999",
		"INCRBYFLOAT k 1e4900; DEL k", "INCRBYFLOAT k 0.{7*5000}", "HINCRBYFLOAT h f 1e-4900", "BLPOP k 1e-4900", "BRPOP k 0.5", "BZPOPMIN k 0", "ZADD z 2.2250738585072011e-308 m", "ZADD z 0.{7*1000}e-307 m",
		"ZADD z 9007199254740993 m", "ZCOUNT z 0.{0*100000}1 1", "Q.POLICY SET k {reclaim-after~1~*20}", "Q.POLICY GET k", "Q.POLICY SET k lease 5; Q.POLICY DEL k", "Q.INFO k",
		"Q.PUSH k v DELAY 9; DEL k", "Q.PUSH {k*100000} v DEDUP x; DEL {k*100000}", "WATCH a b c; UNWATCH", "SCRIPT EXISTS {0*40}", "SCRIPT FLUSH", "SCRIPT LOAD return; SCRIPT FLUSH", "EVAL return 0",
		"EVAL_RO --{x*200000} 0", "EVALSHA {0*40} 0; EVALSHA_RO {0*40} 0",
	}},
	{"long string", 1, "SET k {v*16000000}", "", []string{"SET k v IFDEQ {0*16}", "SET k v IFEQ {v*15999999}w", "GET k", "GETRANGE k 0 -1", "SETRANGE k 5 {w*1000000}", "RENAME k l; RENAMENX l k"}},
	{"tiny elements", 1000, "", "RPUSH k {x~y~*1000}", []string{
		"LPOS k z", "LPOS k x COUNT 0", "LREM k 1 z", "LREM k 1 x; LPUSHX k x", "LREM k 20 x", "LREM k 0 x; RPUSH k {x~y~*100000}", "LINSERT k AFTER y z", "LSET k #000 zz", "LSET k #000 {z*5000}", "LINDEX k #000",
		"LRANGE k 0 -1", "LMOVEM k k LEFT RIGHT COUNT 100000 BULK", "BLMOVEM k l LEFT RIGHT 0 COUNT 1000 OBO", "LMOVE k k LEFT RIGHT; RPOPLPUSH k k; BLMOVE k k LEFT LEFT 0; BRPOPLPUSH k k 0",
		"RPOP k; LPUSH k x", "LTRIM k 1000 -1", "LMPOP 1 k LEFT COUNT 100; BLMPOP 0 1 k RIGHT; RPUSHX k x",
	}},
	{"similar jobs", 20_000, "", "RPUSH k {j*10000}#", []string{
		"LPOS k {j*10000}xxxxx", "LPOS k {x*10005}", "LREM k 0 {j*10000}xxxxx", "LINSERT k BEFORE {j*10000}# x", "LSET k # x", "RPOP k; LPUSH k {j*10000}", "LMOVE k k LEFT RIGHT",
	}},
	{"jobs", 1_000_000, "", "RPUSH k {j*100}#", []string{"LPOS k {j*100}xxxxxx", "LPOS k x", "LSET k # {j*4000}", "LINDEX k #", "LTRIM k 1000 -1"}},
	{"keys", 1_000_000, "", "SET key:# v EX 1#", []string{
		"GET key:#", "MGET {key:#~*50}", "MSET {key:#~v~*50}", "MSETNX {new:#~v~*50}", "SET key:# v EX 1#", "DEL key:#", "EXPIRE key:# 1#", "PEXPIRE key:# 1#; EXPIREAT key:# 1#; PEXPIREAT key:# 1#; PERSIST key:#",
		"TTL key:#; PTTL key:#; EXPIRETIME key:#; PEXPIRETIME key:#", "RENAME key:# key:#", "KEYS *", "KEYS x", "KEYS *:*x", "SCAN #00000000 TYPE list",
	}},
	{"long keys", 1000, "", "SET {k*100000}# v EX 9", []string{"EXPIRE {k*100000}# 9", "KEYS *{k*30}x", "RENAME {k*100000}# {k*100000}#"}},
	{"hash", 1_000_000, "", "HSET k f# 1", []string{
		"HGET k f#", "HMGET k {f#~*50}", "HSET k f# 2", "HMSET k {f#~2~*50}", "HSETNX k n# 1", "HDEL k {f#~*50}", "HINCRBY k f# 1", "HEXISTS k f#; HLEN k", "HGETALL k", "HKEYS k; HVALS k", "HSCAN k 0 COUNT 100000 MATCH x",
	}},
	{"set", 1_000_000, "", "SADD k m#", []string{"SADD k {n#~*50}", "SREM k {m#~*50}", "SISMEMBER k m#; SCARD k", "SPOP k", "SPOP k 100", "SMEMBERS k", "SSCAN k 0 COUNT 100000"}},
	{"small sorted set", 1000, "", "ZADD k #.1 m#", []string{"ZADD k #.3 m#", "ZRANK k m#", "ZCOUNT k # #", "ZRANGE k 0 -1 WITHSCORES"}},
	{"sorted set", 1_000_000, "", "ZADD k #.1 m#", []string{
		"ZADD k # m#", "ZADD k {#~n#~*50}", "ZINCRBY k # m#", "ZREM k {m#~*50}", "ZSCORE k m#; ZCARD k", "ZRANK k m#", "ZCOUNT k # #", "ZRANGE k [m# [m# BYLEX LIMIT 0 1", "ZRANGE k 0 -1 WITHSCORES", "ZREVRANGE k #1 #",
		"ZRANGEBYSCORE k # +inf LIMIT 0 1", "ZREVRANGEBYSCORE k # 0 LIMIT 0 1", "ZPOPMIN k", "ZREMRANGEBYRANK k 5000 5100", "ZREMRANGEBYSCORE k 0 #", "ZSCAN k 0 COUNT 100000",
	}},
	{"long members", 2000, "", "ZADD k 0 {m*100000}#", []string{"ZRANK k {m*100000}#", "ZINCRBY k 1 {m*100000}#", "ZRANGE k [{m*100000}# + BYLEX LIMIT 0 0", "ZREMRANGEBYRANK k 0 0"}},
	{"leases", 300_000, "Q.POLICY SET k archive-length 9; Q.POLICY SET p reclaim-after 99", "RPUSH k a b; Q.TAKE 1 k TIED LEASE 1#", []string{
		"Q.TAKE 1 k", "Q.TAKE 1 k COUNT 100 TIED", "Q.ACK k " + someReceipt, "Q.ACK k {" + someReceipt + "~*50}", "Q.NACK k " + someReceipt, "Q.EXTEND k " + someReceipt + " 1#", "Q.PUSH k v DELAY 1# DEDUP #",
		"Q.PENDING k COUNT 100000", "LMOVE k p LEFT LEFT", "LMOVEM k p LEFT LEFT COUNT 100 BULK; LTRIM p 0 0",
	}},
	{"held elements", 10_000, "Q.POLICY SET k archive-length 9; SET k:done v", "RPUSH k a; Q.TAKE 1 k; Q.ACK k " + someReceipt, []string{"SET k v; DEL k"}},
	{"policies", 250, "", "Q.POLICY SET #{p*1000}* lease 5; Q.POLICY SET # lease 5", []string{"RPUSH k# v", "Q.POLICY SET k lease 5", "Q.POLICY LIST"}},
	{"subscribers", 10_000, "", pubsub.AddPatterns + " #*; " + pubsub.AddChannels + " #", []string{"PUBLISH c m", "PUBSUB NUMPAT", "PUBSUB CHANNELS", "PUBSUB NUMSUB {#~*50}"}},
	{"shard subscribers", 10_000, "", pubsub.AddShards + " #", []string{"SPUBLISH # m", "SPUBLISH 1 {m*100000}", "PUBSUB SHARDCHANNELS", "PUBSUB SHARDNUMSUB {#~*50}"}},
	{"subscriber", 1, pubsub.AddChannels + " c; " + pubsub.AddPatterns + " *{a*100}b", "", []string{"PUBLISH c m", "PUBLISH c {m*100000}", "PUBLISH {a*1000} m"}},
}

var repetition = regexp.MustCompile(`\{([^{}]*)\*(\d+)\}`)

// commandsOf returns a maker of a line's commands, for which number gives each #.
func commandsOf(line string) func(number func() int) []entry.Command {
	line = repetition.ReplaceAllStringFunc(line, func(match string) string {
		parts := repetition.FindStringSubmatch(match)
		count, _ := strconv.Atoi(parts[2])
		return strings.Repeat(strings.ReplaceAll(parts[1], "~", " "), count)
	})
	var templates [][][]byte
	for part := range strings.SplitSeq(line, ";") {
		if args := bytes.Fields([]byte(part)); len(args) > 0 {
			templates = append(templates, args)
		}
	}
	return func(number func() int) (commands []entry.Command) {
		for _, template := range templates {
			args := make([][]byte, len(template))
			for i, arg := range template {
				if args[i] = arg; bytes.IndexByte(arg, '#') >= 0 {
					args[i] = bytes.Replace(arg, []byte("#"), strconv.AppendInt(nil, int64(number()), 10), 1)
				}
			}
			commands = append(commands, entry.Command{Args: args})
		}
		return commands
	}
}

func (w worstInputs) machine() *Machine {
	m := New()
	m.SetMembers(0, []uint64{1})
	m.rules, m.now = rulesByVersion[entry.Newest], entry.Time{Wall: 1, Cluster: 1}
	run := func(commands []entry.Command) {
		for i := range commands {
			m.runOp(command.Client{Node: 1, Conn: 1}, entry.Op{Commands: commands[i : i+1]}, &reply.Writer{Discard: true})
		}
	}
	run(commandsOf(w.prepare)(nil))
	fill := commandsOf(w.fill)
	for n := range w.size {
		run(fill(func() int { return n + 1 }))
	}
	return m
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkStep gives the processor time that a step buys, in a transaction that is then undone. It should stay under about 8 ns.
func BenchmarkStep(b *testing.B) {
	const transactionSteps = 20_000_000
	pastLimit := commandsOf("SETRANGE long 20000000 x")(nil)
	for _, w := range worstCases {
		b.Run(w.name, func(b *testing.B) {
			m, random := w.machine(), rand.New(rand.NewPCG(1, 0))
			run := func(commands []entry.Command) (steps int) {
				_, steps = m.runOp(command.Client{Node: 1, Conn: 2}, entry.Op{Transaction: true, Commands: append(commands, pastLimit...)}, new(reply.Writer))
				return steps
			}
			for _, loop := range w.loops {
				b.Run(loop, func(b *testing.B) {
					next, commands := commandsOf(loop), []entry.Command(nil)
					round := func() []entry.Command { return next(func() int { return random.IntN(w.size) }) }
					for range min(1+transactionSteps/run(round()), 30_000) {
						commands = append(commands, round()...)
					}
					runtime.GC()
					steps, start := 0, processorTime(b)
					for b.Loop() {
						steps += run(commands)
					}
					b.ReportMetric(float64(processorTime(b)-start)/float64(steps), "ns/step")
					b.ReportMetric(float64(steps)/float64(b.N*len(commands)), "steps/command")
				})
			}
		})
	}
}

func TestEveryCommandHasAWorstInput(t *testing.T) {
	timed := map[*command.Row]bool{}
	for _, w := range worstCases {
		for _, loop := range w.loops {
			for part := range strings.SplitSeq(loop, ";") {
				timed[table.Resolve(bytes.Fields([]byte(part)))] = true
			}
		}
	}
	for _, parent := range table.All() {
		for _, command := range append([]*command.Row{parent}, parent.Subcommands...) {
			if command.Replicated() && !timed[command] {
				t.Errorf("BenchmarkStep does not time %s", command.Name)
			}
		}
	}
}
