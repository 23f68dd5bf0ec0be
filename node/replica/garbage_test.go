package replica

import "testing"

func TestUnusedBlocksMakeASnapshotDue(t *testing.T) {
	const mib, gib = 1 << 20, 1 << 30
	for _, c := range []struct {
		name                 string
		keptBytes            int64
		frozen, now          footprint
		worthwhile, pressing bool
	}{
		{"idle", gib, footprint{mib, gib, 0}, footprint{mib, gib, 0}, false, false},
		{"filling", gib, footprint{mib, gib, 0}, footprint{mib, 2 * gib, gib}, false, false},
		{"a few pops", gib, footprint{mib, gib, 0}, footprint{mib, gib - 1000, 0}, false, false},
		{"a drain", gib, footprint{mib, gib, 0}, footprint{}, true, false},
		{"the last few blocks", 2000, footprint{3000, 0, 0}, footprint{}, true, false},
		{"blocks that no snapshot names", 0, footprint{}, footprint{0, 0, 8 * mib}, true, false},
		{"edits in the middle", gib, footprint{mib, gib, 0}, footprint{mib, gib, 100 * mib}, true, true},
		{"a drain that is small beside the rest", 10 * mib, footprint{gib, 10 * mib, 0}, footprint{gib, 0, 0}, false, false},
		{"keys deleted, with no blocks", 0, footprint{gib, 0, 0}, footprint{}, false, false},
	} {
		var g blockGarbage
		g.reset(c.frozen)
		if worthwhile, pressing := g.worthwhile(c.now, c.keptBytes), g.pressing(c.now, 64*mib); worthwhile != c.worthwhile || pressing != c.pressing {
			t.Errorf("%s: worthwhile %v, pressing %v", c.name, worthwhile, pressing)
		}
	}
}
