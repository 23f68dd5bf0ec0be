package replica

import (
	"testing"

	"raftlist/node/store"
)

func TestTheLogKeepsToItsShareOfTheDisk(t *testing.T) {
	small, nearlyFull := store.SharesOf(256<<20), store.SharesOf(1<<40)
	nearlyFull.MaxGrowthBytes, nearlyFull.TrailingBytes = 4<<20, 2<<20
	for _, c := range []struct {
		name                   string
		shares                 store.Shares
		entryBytes, stateBytes int
		entries, trailing      int
	}{
		{"a small disk", small, 1 << 10, 0, 8 << 10, 4 << 10},
		{"huge entries on a small disk", small, 32 << 20, 0, 1, 2},
		{"a large state on a nearly full disk", nearlyFull, 1 << 10, 1 << 30, 4 << 10, 2 << 10},
		{"huge entries on a nearly full disk", nearlyFull, 32 << 20, 0, 1, 1},
	} {
		growth, entries := newLogGrowth(), 0
		for growth.limit(c.shares); len(growth.due) == 0; entries++ {
			growth.add(c.entryBytes-store.EntryOverheadBytes, int64(c.stateBytes))
		}
		if trailing, due := growth.claim(); !due || entries != c.entries || int(trailing) != c.trailing {
			t.Errorf("%s: due %v after %d entries, keeping %d", c.name, due, entries, trailing)
		}
	}
}
