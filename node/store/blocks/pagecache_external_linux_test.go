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
	const blockBytes = 256 << 10
	for _, c := range []struct{ addMiB, leastMiB, mostMiB int }{{16, 15, 17}, {160, 0, 16}} {
		f.write(c.addMiB<<20/blockBytes, blockBytes)
		f.must(f.Sync())
		f.check()
		if got := cachedMiB(); got < c.leastMiB || got > c.mostMiB {
			t.Errorf("after %d MiB more, %d MiB are cached, want %d to %d", c.addMiB, got, c.leastMiB, c.mostMiB)
		}
	}
}
