package fsm

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"raftlist/fsm/command"
	"raftlist/fsm/entry"
	"raftlist/fsm/reply"
	"raftlist/fsm/script"
)

// jobScripts do what job frameworks do, and leave the sizes as they were. ARGV has a job's id and its body.
var jobScripts = []struct{ name, source string }{
	{"move", `local job = redis.call('rpop', 'list') redis.call('lpush', 'list', job) return job`},
	{"reserve", `local job = redis.call('lpop', 'list') redis.call('zadd', 'delayed', 1e9, job)
		redis.call('zrem', 'delayed', job) return redis.call('rpush', 'list', job)`},
	{"schedule", `local due = redis.call('zrangebyscore', 'delayed', '-inf', '+inf', 'limit', 0, 1)[1]
		redis.call('zrem', 'delayed', due) return redis.call('zadd', 'delayed', 1e7 + redis.call('incr', 'clock'), due)`},
	{"update", `redis.call('hset', 'jobs', ARGV[1], ARGV[2]) redis.call('hincrby', 'totals', 'updated', 1) return redis.call('hget', 'jobs', ARGV[1])`},
	{"lifetime", `local key = 'job:' .. redis.call('incr', 'id') redis.call('hset', key, 'data', ARGV[2], 'name', ARGV[1])
		redis.call('lpush', 'active', key) redis.call('set', key .. ':lock', 'token', 'px', 30000)
		redis.call('del', key .. ':lock') redis.call('lrem', 'active', -1, key) return redis.call('del', key)`},
}

// BenchmarkJobScripts times scripts that meet no limit, with and without the means to undo them.
func BenchmarkJobScripts(b *testing.B) {
	for _, size := range []int{100, 1_000_000} {
		m := worstInputs{size: size, fill: "RPUSH list {j*200}#; HSET jobs # v; ZADD delayed # job#"}.machine()
		random, out := rand.New(rand.NewPCG(1, 0)), new(reply.Writer)
		for _, job := range jobScripts {
			m.runOp(command.Client{}, entry.Op{Commands: []entry.Command{{Args: [][]byte{[]byte("script"), []byte("load"), []byte(job.source)}}}}, out)
			next, ops := commandsOf("EVALSHA "+script.Digest([]byte(job.source))+" 0 # {j*200}"), make([]entry.Op, 10_000)
			for i := range ops {
				ops[i].Commands = next(func() int { return 1 + random.IntN(size) })
			}
			for _, undoes := range []bool{false, true} {
				b.Run(fmt.Sprintf("%s/size=%d/undo=%t", job.name, size, undoes), func(b *testing.B) {
					chosen := *rulesByVersion[entry.Newest]
					chosen.undoes, m.rules = undoes, &chosen
					b.ReportAllocs()
					for i := 0; b.Loop(); i++ {
						out.Reset()
						if m.runOp(command.Client{}, ops[i%len(ops)], out); out.Bytes()[0] == '-' {
							b.Fatalf("%s", out.Bytes())
						}
					}
				})
			}
		}
	}
}
