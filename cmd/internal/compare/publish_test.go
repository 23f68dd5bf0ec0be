//go:build external

package compare

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const hasOwnEpisodes = "changes what a connection receives, so it has episodes of its own"

var _ = register(family{
	grammar: map[string]string{
		"publish":  "channel value",
		"spublish": "channel value",
		"pubsub":   "<CHANNELS|CHANNELS pattern|NUMSUB|NUMSUB channel channel|NUMPAT|SHARDCHANNELS|SHARDCHANNELS pattern|SHARDNUMSUB|SHARDNUMSUB channel channel>",
	},
	notComparable: map[string]string{
		"subscribe":    hasOwnEpisodes,
		"unsubscribe":  hasOwnEpisodes,
		"psubscribe":   hasOwnEpisodes,
		"punsubscribe": hasOwnEpisodes,
		"ssubscribe":   hasOwnEpisodes,
		"sunsubscribe": hasOwnEpisodes,
	},
	values: map[string]func(*rand.Rand) []string{"channel": oneOf(keys...)},
	leeway: map[string]func(command, reply, reply) bool{
		"pubsub": func(c command, a, b reply) bool {
			return len(c) > 1 && strings.HasSuffix(strings.ToLower(c[1]), "channels") && sameMembers(c, a, b)
		},
	},
})

func TestSubscriptionsAgainstRedis(t *testing.T) {
	both := startServers(t)
	for seed := *firstSeed; seed < *firstSeed+10 && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			e := &episode{generator: newGenerator(seed), t: t, seed: seed, servers: both}
			e.subscribeAndPublish()
		})
	}
}

// subscribeAndPublish uses one pattern, as Redis leaves the order of several undefined.
func (e *episode) subscribeAndPublish() {
	publisher, subscriber := e.connect("publisher"), e.connect("subscriber")
	subscribed, sharded, prefix := map[string]bool{}, map[string]bool{}, pick(e.Rand, []string{"a", ""})
	for range 60 {
		channel, pattern := pick(e.Rand, keys), prefix+"*"
		change := pick(e.Rand, []command{{"SUBSCRIBE", channel}, {"UNSUBSCRIBE", channel}, {"PSUBSCRIBE", pattern}, {"PUNSUBSCRIBE", pattern}})
		subscriber.do(change, e.expand("<PING|PING value|GET key>"))
		subscribed[change[1]] = !strings.Contains(change[0], "UN")

		publish := e.expand("PUBLISH channel value")
		publisher.do(publish, e.expand("PUBSUB "+grammar["pubsub"]))
		if subscribed[publish[1]] {
			subscriber.receive(publish)
		}
		if subscribed[pattern] && strings.HasPrefix(publish[1], prefix) && publish[1] != "" {
			subscriber.receive(publish)
		}

		change = command{pick(e.Rand, []string{"SSUBSCRIBE", "SUNSUBSCRIBE"}), channel}
		subscriber.do(change)
		sharded[channel] = change[0] == "SSUBSCRIBE"
		publish = e.expand("SPUBLISH channel value")
		if publisher.do(publish); sharded[publish[1]] {
			subscriber.receive(publish)
		}
	}
	subscriber.do(command{"RESET"})
}
