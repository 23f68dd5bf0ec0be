package resp

import (
	"runtime"
	"strconv"
	"strings"
	"testing"
)

// figures returns the numbers in INFO by field, and the length of the reply.
func (c *client) figures() (figures map[string]float64, replyBytes int) {
	info, figures := c.ask("INFO"), map[string]float64{}
	for line := range strings.Lines(info) {
		field, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		if number, err := strconv.ParseFloat(value, 64); err == nil {
			figures[field] = number
		}
	}
	return figures, len(info) + len("\n\r\n")
}

func TestInfoCountsTrafficAndTopics(t *testing.T) {
	f := start(t)
	c, subscriber := f.dial(), f.dial()
	subscriber.send("SUBSCRIBE a b c", "PSUBSCRIBE a", "SSUBSCRIBE a b")
	subscriber.expect("*3...", "*3...", "*3...", "*3...", "*3...", "*3...")
	c.check("CONFIG RESETSTAT", "+OK")
	_, replyBytes := c.figures()
	figures, _ := c.figures()
	for field, want := range map[string]int{
		"total_net_input_bytes": len("INFO\r\nINFO\r\n"), "total_net_output_bytes": len("+OK\r\n") + replyBytes,
		"pubsub_channels": 3, "pubsub_patterns": 1, "pubsubshard_channels": 2,
	} {
		if figures[field] != float64(want) {
			t.Errorf("%s is %v, want %d", field, figures[field], want)
		}
	}
}

func TestInfoMeasuresTheProcess(t *testing.T) {
	figures, _ := start(t).dial().figures()
	if figures["used_cpu_user"]+figures["used_cpu_sys"] <= 0 {
		t.Errorf("no time was used: %v", figures)
	}
	resident, heap := figures["used_memory_rss"], figures["allocator_allocated"]
	if runtime.GOOS == "linux" && (resident < 1<<20 || heap <= 0 || figures["mem_fragmentation_bytes"] != resident-heap || figures["mem_fragmentation_ratio"] <= 0) {
		t.Errorf("the figures for memory do not add up: %v", figures)
	}
}
