package importer

import (
	"slices"
	"strconv"
	"time"

	"raftlist/cmd/internal/respclient"
)

// comparison is the destination of a key that the target has already. It finds out whether that is a copy.
type comparison struct {
	im *importer
	item
	different bool
}

// probe is a command for the target, and the test that its reply passes if the target has a copy.
type probe struct {
	command []string
	passes  func(respclient.Reply) bool
}

// send queues the probe, and calls fails if the target has something else.
func (p probe) send(target *pipeline, fails func()) {
	target.addRisky(func(reply respclient.Reply) error {
		if isError(reply) && !isAbsent(reply) {
			return target.refusal(p.command[0], reply)
		}
		if isError(reply) || !p.passes(reply) {
			fails()
		}
		return nil
	}, p.command...)
}

func (c *comparison) take(p part) {
	for _, probe := range p.probes(c.key) {
		probe.send(c.im.target, c.noteDifference)
	}
	c.im.target.awaitedBytes += p.bytes()
}

func (c *comparison) require(whole func(key string) probe) {
	whole(c.key).send(c.im.target, c.noteDifference)
}

func (c *comparison) noteDifference() { c.different = true }

func (c *comparison) settled() bool { return c.different }

func (c *comparison) finish(length, ttlMillis int64, _ time.Time) error {
	c.im.target.addTransaction(func(replies []respclient.Reply) error {
		if c.different || isError(replies[0]) || replies[0].Int != length || min(replies[1].Int, 0) != min(ttlMillis, 0) {
			c.im.skip(c.key, differs)
		} else {
			c.im.report.identical++
		}
		return nil
	}, []string{c.length, c.key}, []string{"PTTL", c.key})
	return nil
}

func (*comparison) abandon() {}

func probeString(key string, p piece) []probe {
	return []probe{{readString(key, p.span), hasText(p.args[0])}}
}

func probeRange(key string, p piece) []probe {
	return []probe{{readRange(key, p.span), func(reply respclient.Reply) bool { return slices.Equal(reply.Strings(), p.args) }}}
}

func probeFields(key string, p piece) (probes []probe) {
	for pair := range slices.Chunk(p.args, 2) {
		probes = append(probes, probe{[]string{"HGET", key, pair[0]}, hasText(pair[1])})
	}
	return probes
}

func probeMembers(key string, p piece) (probes []probe) {
	for _, member := range p.args {
		probes = append(probes, probe{[]string{"SISMEMBER", key, member}, func(reply respclient.Reply) bool { return reply.Int == 1 }})
	}
	return probes
}

// probeScores compares numbers, because versions of Redis write the same score differently.
func probeScores(key string, p piece) (probes []probe) {
	for pair := range slices.Chunk(p.args, 2) {
		probes = append(probes, probe{[]string{"ZSCORE", key, pair[1]}, func(reply respclient.Reply) bool {
			got, err := strconv.ParseFloat(string(reply.Text), 64)
			want, _ := strconv.ParseFloat(pair[0], 64)
			return err == nil && got == want
		}})
	}
	return probes
}

func hasText(text string) func(respclient.Reply) bool {
	return func(reply respclient.Reply) bool { return reply.Kind == respclient.Bulk && string(reply.Text) == text }
}
