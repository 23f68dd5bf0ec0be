package fsm_test

import (
	"fmt"
	"strings"
	"testing"

	"raftlist/fsm/script"
)

func (p *transcriptPlayer) scriptReply(words ...string) string {
	var args [][]byte
	for _, word := range words {
		args = append(args, []byte(word))
	}
	return strings.Join(p.send(p.client(""), args), "\n")
}

func TestTheScriptCacheIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	for _, flood := range []struct{ scripts, padding int }{{1100, 0}, {30, 100_000}} {
		p := newTranscriptPlayer(t)
		source := func(i int) string { return fmt.Sprint("return ", 1000+i, strings.Repeat(" ", flood.padding)) }
		p.scriptReply("SCRIPT", "LOAD", "return 0")
		var used []int64
		for i := range flood.scripts {
			p.scriptReply("EVAL", source(i), "0")
			p.scriptReply("EVALSHA", script.Digest([]byte(source(0))), "0")
			if used = append(used, p.machine.UsedBytes()); i == flood.scripts/2 {
				p.restart()
			}
		}
		got := p.scriptReply("SCRIPT", "EXISTS", script.Digest([]byte("return 0")), script.Digest([]byte(source(0))), script.Digest([]byte(source(1))))
		if last := len(used) - 1; got != "[1, 1, 0]" || used[1] <= used[0] || used[last] != used[last-1] {
			t.Errorf("%v: the loaded, the busy and the idle script exist: %s; memory went from %d to %d", flood, got, used[:2], used[last-1:])
		}
	}
}
