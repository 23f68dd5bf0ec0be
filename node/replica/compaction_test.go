package replica

import (
	"testing"

	"raftlist/node/store"
)

func TestSnapshotsFallDueByBytes(t *testing.T) {
	for _, c := range []struct {
		name                   string
		entryBytes, stateBytes int
		entries, trailing      int
	}{
		{"small entries", 1024 - store.EntryOverheadBytes, 0, 64 << 10, 32 << 10},
		{"large entries", 16 << 20, 0, 4, minTrailingEntries},
		{"large state", 1<<20 - store.EntryOverheadBytes, 1 << 30, 1024, 32},
	} {
		growth, entries := newLogGrowth(), 0
		for ; len(growth.due) == 0; entries++ {
			growth.add(c.entryBytes, int64(c.stateBytes))
		}
		trailing, due := growth.claim()
		if _, again := growth.claim(); !due || again || entries != c.entries || int(trailing) != c.trailing {
			t.Errorf("%s: due %v, again %v, after %d entries, keeping %d", c.name, due, again, entries, trailing)
		}
	}
}
