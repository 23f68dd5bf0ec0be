package targets

import (
	"context"
	"fmt"

	"raftlist/cmd/raftlist-bench/internal/rig"
	"raftlist/cmd/raftlist-bench/internal/traffic"
)

// script is Lua that takes Redis a few milliseconds and returns a known integer.
type script struct {
	source string
	result int
}

var (
	emptyScript = script{`return 0`, 0}

	commandsScript = script{`
local total = 0
for i = 1, 1000 do
	redis.call('RPUSH', KEYS[1], ARGV[1])
	redis.call('HSET', KEYS[2], 'state', 'active')
	total = total + #redis.call('HGET', KEYS[2], 'state') + #redis.call('LPOP', KEYS[1])
end
return total`, 9000}

	stringsScript = script{`
local total = 0
for i = 1000, 2999 do
	local key = 'queue:' .. ARGV[1] .. ':' .. i
	local id = string.match(key, ':(%d+)$')
	local line = string.format('%s=%s', string.sub(key, 1, 5), id)
	total = total + #string.gsub(line, 'u', 'U') + string.find(key, id, 1, true)
end
return total`, 42_000}

	jsonScript = script{`
local text = '{"class":"Mailer","queue":"default","args":[17,"welcome",{"locale":"en"}],"retry":true,"at":1700000000.25}'
local total = 0
for i = 1, 500 do
	local job = cjson.decode(text)
	job.attempts = i
	total = total + cjson.decode(cjson.encode(job)).attempts
end
return total`, 125_250}

	arithmeticScript = script{`
local total = 0
for i = 1, 100000 do
	total = total + (i * 3 + 1) % 10
end
return total`, 450_000}
)

// load leaves the script on a server, and gives what runs it there.
func (s script) load(ctx context.Context, route rig.Route) (traffic.MeasureFunc, error) {
	digest, err := traffic.NewScratch(route, traffic.Load{}).Do(ctx, "SCRIPT", "LOAD", s.source)
	return traffic.Repeated(s.result, "EVALSHA", digest.String(), "2", "list", "hash", "job"), err
}

// scriptTime compares interpreters. So it takes one node, since three would run each script
// on the same few cores, and leaves out the time of an empty script, which is the network's and the disk's.
func scriptTime(measured script) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		routes, err := t.leadersAndRedis(ctx, rig.NoDisk)
		if err != nil {
			return err
		}
		var turns []traffic.Turn
		load := traffic.StandardLoad(t.Pace.Duration/3).Shaped(1, 1)
		for _, route := range routes {
			for _, s := range []script{measured, emptyScript} {
				measure, err := s.load(ctx, route)
				if err != nil {
					return err
				}
				turns = append(turns, traffic.Through(measure, load, route)...)
			}
		}
		got, err := t.rounds(ctx, turns)
		if err != nil {
			return err
		}
		millis := func(route int) float64 { return got[2*route].Median().P50 - got[2*route+1].Median().P50 }
		details := []string{"on one node, less an empty script"}
		for i, route := range routes {
			details = append(details, fmt.Sprintf("%s %.2f ms", route.Name, millis(i)))
		}
		t.print(millis(0)/millis(len(routes)-1), "%.2f x Redis", details)
		return nil
	}
}
