package stream

import "testing"

func TestProgressFindsTheOldestUnreadEntryWithoutReadingABlock(t *testing.T) {
	const length = 2000
	b := newBacklog(t, length, 1000)
	reads := b.store.Reads
	if p := b.progress(2); p.Unread != length || p.Oldest.Major != 1 || b.sealedBytes == 0 {
		t.Fatalf("with no group and %d bytes sealed: %+v", b.sealedBytes, p)
	}
	slow := newGroup("slow", cursor{})
	b.groups.Set("done", newGroup("done", cursor{b.last, length}))
	b.groups.Set("slow", slow)
	for read := range uint64(length) {
		slow.cursor = cursor{entryID{ms: read}, int64(read)}
		r, _ := b.runFor(entryID{ms: read + 1})
		want := read + 1
		if r.sealed != nil && r.firstID().ms != want {
			want = read
		}
		if p := b.progress(2); p.Unread != int64(length-read) || p.AtLeast || p.Cursor.Major != read || p.Oldest.Major != want {
			t.Fatalf("after %d entries: %+v", read, p)
		}
	}
	if p := b.progress(1); p != (Progress{}) {
		t.Errorf("with only a group that has read all: %+v", p)
	}
	slow.cursor = cursor{entryID{ms: length - 2}, unknown}
	slow.returned.Set(entryID{ms: 700})
	if p := b.progress(2); p.Unread != 1 || !p.AtLeast || p.Oldest.Major != 700 {
		t.Errorf("with an unknown lag, and an entry put back: %+v", p)
	}
	if b.store.Reads != reads {
		t.Errorf("%d blocks were read", b.store.Reads-reads)
	}
}
