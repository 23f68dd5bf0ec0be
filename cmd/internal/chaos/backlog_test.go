package chaos

import (
	"strings"
	"testing"
)

func TestARunThatLeftTheDiskAloneIsNoPass(t *testing.T) {
	for doubt, spoil := range map[string]func(*diskUse){
		"":                     func(*diskUse) {},
		"b has only 0.1 MB":    func(u *diskUse) { u.now[1].storedBytes = 1e5 },
		"a has only 0.0 MB":    func(u *diskUse) { u.now[0].diskBytes = 0 },
		"b read no block":      func(u *diskUse) { u.readBytes[1] = 0 },
		"there was no sweep":   func(u *diskUse) { u.swept = 0 },
		"there was no install": func(u *diskUse) { u.installs = 0 },
	} {
		full := blockFigures{storedBytes: 1e6, diskBytes: 1e6}
		use := diskUse{backlogBytes: 1e6, nodes: []string{"a", "b"}, now: []blockFigures{full, full}, readBytes: []int{1, 1},
			snapshots: 1, swept: 1, installs: 1, wantsAll: true}
		spoil(&use)
		if got := use.judge().Doubt; (got == "") != (doubt == "") || !strings.Contains(got, doubt) {
			t.Errorf("got %q, want %q", got, doubt)
		}
	}
}
