//go:build external

package compare

import (
	_ "embed"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
)

var programCount = flag.Int("programs", 2000, "how many Lua programs to generate on each topic")

//go:embed testdata/describe.lua
var describePrograms string

func TestGeneratedLuaAgreesWithRedis(t *testing.T) {
	const programsPerScript, reported = 100, 8
	both, seed := startServers(t), *firstSeed
	if seed == 0 {
		seed = rand.Uint64N(1e12)
	}
	fmt.Println("seed of the Lua programs:", seed)
	for topic, forms := range luaTopics {
		t.Run(topic, func(t *testing.T) {
			e := &episode{generator: newGenerator(seed), t: t, seed: seed, servers: both}
			redis, raftlist := e.dial("Redis", both.redis), e.dial("raftlist", both.raftlist)
			for differing := 0; e.compared < *programCount; e.compared += programsPerScript {
				programs := make([]string, programsPerScript)
				for i := range programs {
					programs[i] = e.program(forms)
				}
				eval := append(command{"EVAL", describePrograms, "0"}, programs...)
				want, got := redis.ask(eval...), raftlist.ask(eval...)
				if len(want.items) != len(programs) || len(got.items) != len(programs) {
					t.Fatalf("the script failed\n   Redis: %.300q\nraftlist: %.300q", want, got)
				}
				for i, program := range programs {
					if want, got := want.items[i].text(), got.items[i].text(); got != want {
						t.Errorf("%s\n   Redis: %q\nraftlist: %q", program, want, got)
						if differing++; differing == reported {
							return
						}
					}
				}
			}
		})
	}
}
