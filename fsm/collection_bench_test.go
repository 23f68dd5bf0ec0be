package fsm

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
)

func init() {
	worstCases = append(worstCases, []worstInputs{
		{"one member", 1, "SADD s m; ZADD z 0.1 m; HSET h f v", "", []string{
			"SRANDMEMBER s -10000", "ZRANDMEMBER z -10000 WITHSCORES", "HRANDFIELD h -10000 WITHVALUES", "HSTRLEN h f", "SUNION s", "SUNIONSTORE out s", "ZUNIONSTORE out 1 z", "ZRANGESTORE out z 0 0",
			"SINTER {s~none~*5000}", "ZUNION 1000 {z~s~*500}", "SDIFF s {none~*1000}", "SMOVE s t m; SMOVE t s m", "ZMPOP 100 {none~*100} MIN", "BZMPOP 0.5 1 none MAX",
		}},
		{"full page", 510, "", "SADD s m#; SADD t n#", []string{"SRANDMEMBER s", "SRANDMEMBER s -10000", "SRANDMEMBER s 100", "SINTER {s~*100}", "SDIFF s {t~*100}", "SUNIONSTORE out s t", "ZUNIONSTORE out 2 s t"}},
		{"large operands", 500_000, "", "SADD s m#; SADD t n#; ZADD z #.1 m#", []string{
			"SMISMEMBER s {m#~*50}", "SMOVE s t m#", "SRANDMEMBER s -1000", "SRANDMEMBER s 1000", "SRANDMEMBER s 400000", "ZRANDMEMBER z -1000", "ZMSCORE z {m#~*50}", "ZREVRANK z m#", "ZPOPMAX z", "BZPOPMAX z 0", "ZMPOP 1 z MAX COUNT 100",
			"SUNION s t", "SINTERCARD 2 s t", "SINTERSTORE out s", "SDIFFSTORE out s t", "ZINTERCARD 2 z s", "ZINTER 1 s", "ZINTERSTORE out 2 z s", "ZDIFF 2 z t", "ZDIFFSTORE out 2 s t", "ZRANGESTORE out z 0 -1",
		}},
		{"equal scores", 500_000, "", "ZADD z 0 m#", []string{"ZLEXCOUNT z [m# [m#", "ZRANGEBYLEX z [m# + LIMIT 0 1", "ZREVRANGEBYLEX z [m# - LIMIT 0 1", "ZREMRANGEBYLEX z [m3 (m4", "ZREVRANK z m#"}},
		{"long operands", 1000, "", "SADD s {m*50000}#; ZADD z 0 {m*50000}#", []string{"SUNIONSTORE out s s", "ZINTERCARD 2 s z", "ZUNIONSTORE out 2 s z", "ZDIFF 2 s z", "ZRANGESTORE out z 0 -1"}},
	}...)
}

// BenchmarkGrowth times commands on 1,000 and 1,000,000 members. Divide by the size where the work is linear in it.
func BenchmarkGrowth(b *testing.B) {
	for _, w := range []worstInputs{
		{name: "hash", fill: "HSET k m# #", loops: []string{"HSTRLEN k m#", "HRANDFIELD k", "HRANDFIELD k 10 WITHVALUES"}},
		{name: "set", prepare: "SADD few m1 m2 x", fill: "SADD k m#", loops: []string{
			"SMISMEMBER k m# m#", "SRANDMEMBER k", "SRANDMEMBER k -10", "SMOVE k few m7; SMOVE few k m7", "SINTER k few", "SDIFF few k", "SINTERCARD 2 k k LIMIT 10",
			"SINTERSTORE out k few", "SUNION k few", "SUNIONSTORE out k few", "SDIFFSTORE out k few",
		}},
		{name: "sorted set", prepare: "SADD few m1 m2 x", fill: "ZADD k # m#", loops: []string{
			"ZMSCORE k m# m#", "ZREVRANK k m#", "ZRANDMEMBER k", "ZPOPMAX k; ZADD k 1e9 n#", "BZPOPMAX k 0; ZADD k 1e9 n#", "ZMPOP 1 k MIN; ZADD k 0 n#", "BZMPOP 0 1 k MAX; ZADD k 1e9 n#",
			"ZRANGESTORE out k # +inf BYSCORE LIMIT 0 10", "ZINTER 2 k few", "ZINTERCARD 2 k few", "ZINTERSTORE out 2 k few", "ZDIFF 2 few k", "ZUNION 2 k few", "ZUNIONSTORE out 2 k few", "ZDIFFSTORE out 2 k few",
		}},
		{name: "equal scores", fill: "ZADD k 0 m#", loops: []string{"ZLEXCOUNT k [m# +", "ZRANGEBYLEX k [m# + LIMIT 0 10", "ZREVRANGEBYLEX k [m# - LIMIT 0 10", "ZREMRANGEBYLEX k [m#x -"}},
	} {
		for _, w.size = range []int{1000, 1_000_000} {
			b.Run(fmt.Sprint(w.name, " of ", w.size), w.timeLoops)
		}
	}
}

func (w worstInputs) timeLoops(b *testing.B) {
	m, random := w.machine(), rand.New(rand.NewPCG(1, 0))
	for _, loop := range w.loops {
		next, rounds := commandsOf(loop), make([][]entry.Command, 1+10_000*strings.Count(loop, "#"))
		for i := range rounds {
			rounds[i] = next(func() int { return random.IntN(w.size) })
		}
		b.Run(loop, func(b *testing.B) {
			var out reply.Writer
			start := processorTime(b)
			for i := 0; b.Loop(); i++ {
				for commands := rounds[i%len(rounds)]; len(commands) > 0; commands = commands[1:] {
					out.Reset()
					m.runOp(command.Client{Node: 1}, entry.Op{Commands: commands[:1]}, &out)
				}
			}
			b.ReportMetric(float64(processorTime(b)-start)/float64(b.N), "processor-ns/op")
		})
	}
}
