package memory

import "testing"

func TestMemoryIsReleasedOnceANodeFallsQuiet(t *testing.T) {
	var rule releaseRule
	for _, step := range []struct {
		what                  string
		allocated, heap, data int64
		due                   bool
	}{
		{"filling", 2000, 1500, 1000, false},
		{"full and quiet", 2001, 1500, 1000, false},
		{"deleted", 2002, 1500, 0, true},
		{"still held", 2003, 1400, 0, true},
		{"backing off", 2003, 1400, 0, false},
		{"little to gain", 2003, 50, 0, false},
		{"flooded", 3000, 900, 0, false},
		{"quiet again", 3001, 900, 0, true},
	} {
		if due := rule.due(memoryUse{allocated: step.allocated << 20, heap: step.heap << 20, data: step.data << 20}); due != step.due {
			t.Errorf("%s: due is %v", step.what, due)
		}
	}
}

func TestTheCollectorsHeadroom(t *testing.T) {
	for _, heap := range []struct {
		what                  string
		live, scanned, wanted int64
	}{
		{"small", 8, 0, 64},
		{"lists", 1600, 16, 256},
		{"leases", 400, 200, 464},
	} {
		percent := garbagePercent(memoryUse{live: heap.live << 20, scanned: heap.scanned << 20})
		if got := heap.live * int64(percent) / 100; got != heap.wanted {
			t.Errorf("%s: %d MiB of garbage are allowed, want %d", heap.what, got, heap.wanted)
		}
	}
}
