package fsm_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestScanListsEachLastingKeyOnce(t *testing.T) {
	player := newTranscriptPlayer(t)
	send := func(format string, args ...any) string {
		return player.play(transcriptStep{input: "> " + fmt.Sprintf(format, args...)})[0]
	}
	const keys = 200
	for i := range keys {
		send("MSET lasting%d v passing%d v", i, i)
	}
	quoted, seen := regexp.MustCompile(`\w+`), map[string]int{}
	for cursor, round := "0", 0; round == 0 || cursor != "0"; round++ {
		found := quoted.FindAllString(send("SCAN %s COUNT 7 MATCH lasting*", cursor), -1)
		if cursor = found[0]; len(found) > 1+7 || round > keys {
			t.Fatalf("round %d gave %v", round, found)
		}
		for _, name := range found[1:] {
			seen[name]++
		}
		send("RENAME passing%d new%d", round, round)
		player.restart()
	}
	for i := range keys {
		if name := fmt.Sprint("lasting", i); seen[name] != 1 {
			t.Errorf("%s was listed %d times", name, seen[name])
		}
	}
}

func TestCostlyPatternIsRefused(t *testing.T) {
	player, long := newTranscriptPlayer(t), strings.Repeat("a", 20_000)
	player.play(transcriptStep{input: "> SET " + long + " v"})
	got := player.play(transcriptStep{input: "> KEYS *" + long[:10_000] + "b"})[0]
	if want := "(error) ERR the pattern takes too long to match; use a shorter one"; got != want {
		t.Errorf("got %s", got)
	}
}
