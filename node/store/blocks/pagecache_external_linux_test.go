//go:build external

package blocks

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

// The temporary folder must be on a disk, since tmpfs has nothing but its page cache.
func TestALongBacklogLeavesThePageCacheAsItIsRead(t *testing.T) {
	f := newFixture(t)
	cachedMiB := func() (total int) {
		output, err := exec.Command("fincore", append([]string{"--noheadings", "--bytes", "--output=RES"}, f.files("*.sst")...)...).Output()
		f.must(err)
		for field := range strings.FieldsSeq(string(output)) {
			bytes, err := strconv.Atoi(field)
			f.must(err)
			total += bytes
		}
		return total >> 20
	}
	const long, short = 256 << 10, 16 << 10
	for _, c := range []struct{ addMiB, blockBytes, leastMiB, mostMiB int }{{16, long, 15, 17}, {160, long, 0, 16}, {32, short, 31, 50}} {
		f.write(c.addMiB<<20/c.blockBytes, c.blockBytes)
		f.must(f.Sync())
		f.check()
		if got := cachedMiB(); got < c.leastMiB || got > c.mostMiB {
			t.Errorf("after %d MiB more, %d MiB are cached, want %d to %d", c.addMiB, got, c.leastMiB, c.mostMiB)
		}
	}
}
