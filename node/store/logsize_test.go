package store

import (
	"testing"

	"github.com/hashicorp/raft"
)

func TestTheLogKnowsTheSizeOfItsParts(t *testing.T) {
	d := open(t, t.TempDir())
	data := make([]byte, stretchBytes/2-EntryOverheadBytes)
	for index := range uint64(12) {
		must(t, d.Log().StoreLog(&raft.Log{Index: index + 1, Term: 1, Data: data}))
	}
	expect := func(from, to uint64, stretches int64) {
		t.Helper()
		if got := d.Log().Bytes(from, to); got != stretches*stretchBytes {
			t.Errorf("entries %d to %d take %d bytes, want %d MiB", from, to, got, stretches)
		}
	}
	expect(3, 8, 3)
	d = reopen(t, d)
	expect(3, 8, 3)
	must(t, d.Log().DeleteRange(11, 12))
	must(t, d.Log().DeleteRange(1, 4))
	expect(1, 12, 3)
	if free, err := d.Log().FreeBytes(); err != nil || free <= 0 {
		t.Errorf("%d bytes are free: %v", free, err)
	}
}
