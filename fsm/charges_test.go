package fsm_test

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"raftlist/fsm/block"
	"raftlist/fsm/entry"
)

// maxHeapPerCharge is what the default maxmemory leaves room for. Go's size classes alone can add a quarter.
const maxHeapPerCharge = 1.5

func text(bytes int) string { return " " + strings.Repeat("x", bytes) }

// worstShapes each have the commands that make one key, where # is its number.
func worstShapes() map[string][]string {
	const due = " 9000000"
	repeat := strings.Repeat
	each := func(count int, format string) string {
		var line strings.Builder
		for i := range count {
			line.WriteString(strings.ReplaceAll(format, "%", strconv.Itoa(i+1)))
		}
		return line.String()
	}
	lines := func(count int, format string) []string { return strings.Split(each(count, ";"+format)[1:], ";") }
	return map[string][]string{
		"tiny strings":              {"SET # v"},
		"strings that expire":       {"SET # v PX" + due},
		"strings past a size class": {"SET #" + text(32<<10+1)},
		"appended strings":          {"SET #" + text(256), "APPEND # x"},
		"long appended strings":     {"SET #" + text(1024), "APPEND # x"},
		"lists of one":              {"RPUSH # x"},
		"lists of two ends":         {"RPUSH #" + text(500), "LPUSH #" + text(13)},
		"lists with a new chunk":    {"RPUSH #" + repeat(text(1000), 9)},
		"lists open at both ends":   {"RPUSH #" + repeat(text(1000), 5), "LPUSH #" + repeat(text(1000), 5), "RPUSH #" + repeat(text(1000), 4)},
		"lists nearly drained":      {"RPUSH #" + repeat(text(600), 40), "LTRIM # 18 19"},
		"lists across two chunks":   {"RPUSH #" + repeat(text(1000), 30), "LTRIM # 11 12"},
		"lists drained":             {"RPUSH #" + repeat(" x", 600), "LTRIM # 0 0"},
		"lists with sparse chunks":  {"RPUSH #" + repeat(repeat(text(900), 7)+" y", 12), "LREM # 0" + text(900)},
		"lists thinned":             {"RPUSH #" + repeat(repeat(text(900), 2)+repeat(" y"+text(800), 2), 30), "LREM # 0" + text(900)},
		"lists with a spare chunk":  {"RPUSH #" + repeat(text(1000), 37), "LTRIM # 11 -1"},
		"lists of mixed sizes":      {"RPUSH #" + repeat(text(4097)+" y", 10)},
		"lists of half chunks":      {"RPUSH #" + repeat(text(2731), 90)},
		"lists under the allowance": {"RPUSH #" + repeat(text(4097), 63)},
		"lists over the allowance":  {"RPUSH #" + repeat(text(1000), 330)},
		"lists of long elements":    {"RPUSH #" + repeat(text(300<<10), 3)},
		"returned elements":         {"RPUSH #" + repeat(" x", 500), "Q.TAKE 1 # COUNT 500 LEASE 1", "@"},
		"hashes of one":             {"HSET # f v"},
		"hashes of nine":            {"HSET #" + each(9, " f% v")},
		"hashes emptied":            {"HSET #" + each(100, " f% v"), "HDEL #" + each(99, " f%")},
		"hashes thinned":            {"HSET #" + each(200, " f% v"), "HDEL #" + each(140, " f%")},
		"sets of one":               {"SADD # m"},
		"sets thinned":              {"SADD #" + each(200, " m%"), "SREM #" + each(140, " m%")},
		"sorted sets of one":        {"ZADD # 1 m"},
		"sorted sets in order":      {"ZADD #" + each(130, " % m%")},
		"sorted sets emptied":       {"ZADD #" + each(100, " % m%"), "ZPOPMIN # 99"},
		"sorted sets thinned":       {"ZADD #" + each(200, " % m%"), "ZPOPMIN # 140"},
		"streams of one":            {"XADD # * f v"},
		"streams trimmed":           append(lines(40, "XADD # % f"+text(300)), "XTRIM # MAXLEN 1"),
		"streams thinned":           append(lines(64, "XADD # % f"+text(1000)), "XDEL #"+each(9, " %")+each(10, " 1%")+each(9, " 3%")+each(9, " 4%")),
		"streams with a group":      {"XADD # * f v", "XGROUP CREATE # g 0", "XREADGROUP GROUP g c STREAMS # >"},
		"groups that caught up":     append(lines(60, "XADD # % f v"), "XGROUP CREATE # g 0", "XREADGROUP GROUP g c STREAMS # >", "XACK # g"+each(59, " %"), "XTRIM # MAXLEN 0"),
		"queues with a lease":       {"RPUSH # x", "Q.TAKE 1 # TIED LEASE" + due},
		"queues with many leases":   {"RPUSH #" + repeat(" x", 70), "Q.TAKE 1 # COUNT 70 TIED LEASE" + due},
		"queues of every kind":      {"Q.PUSH # x DEDUP i DELAY" + due, "RPUSH # x", "Q.TAKE 1 # LEASE" + due},
		"queues that caught up":     {"RPUSH #" + repeat(" x", 61), "Q.TAKE 1 # COUNT 60 LEASE 1", "Q.TAKE 1 # LEASE" + due, "@", "LPOP # 60"},
		"delayed jobs":              lines(70, "Q.PUSH # x DELAY"+due),
		"deduplication ids":         append(lines(70, "Q.PUSH # x DEDUP %"), "LPOP # 70"),
	}
}

// fileStore keeps blocks out of the heap, and seals as a node does.
type fileStore struct {
	t    *testing.T
	file *os.File
	size int64
}

func (*fileStore) BlockBytes(valueBytes, _ int64) int {
	if valueBytes <= block.Allowance {
		return 0
	}
	return 64 << 10
}

func (*fileStore) Behind() bool { return false }

func (s *fileStore) Write(pieces [][]byte) block.Ref {
	start := s.size
	for _, piece := range pieces {
		if _, err := s.file.WriteAt(piece, s.size); err != nil {
			s.t.Fatal(err)
		}
		s.size += int64(len(piece))
	}
	return block.Ref{ID: uint64(start) + 1, Bytes: uint32(s.size - start)}
}

func (s *fileStore) Read(ref block.Ref) []byte {
	content := make([]byte, ref.Bytes)
	if _, err := s.file.ReadAt(content, int64(ref.ID-1)); err != nil {
		s.t.Fatal(err)
	}
	return content
}

func (*fileStore) Expect(block.Ref) {}

func liveHeapBytes() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// fill makes keys of a shape, in which @ lets time pass, up to so many or until they are charged so many bytes.
func (m limited) fill(shape []string, keys int, bytes int64) {
	for key := 0; key < keys && m.UsedBytes() < bytes; key++ {
		for _, line := range shape {
			if line == "@" {
				now := m.Now()
				now.Cluster += 2
				applyEncoded(m.t, m.Machine, entry.Encode(entry.Newest, now, nil, nil), false)
			} else {
				m.succeed(strings.Replace(line, "#", "k"+strconv.Itoa(key), 1))
			}
		}
	}
}

func TestNoShapeTakesMuchMoreThanItIsCharged(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/blocks")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	for name, shape := range worstShapes() {
		m := newLimited(t, 1<<30, 1<<40)
		m.SealInto(&fileStore{t: t, file: file})
		m.fill(shape, 1, 1)                                    // So that buffers which all keys share are there already.
		m.succeed("FLUSHALL", "MSET"+distinctKeys(100, "s v")) // A few keys by themselves may take more.
		before, charged := liveHeapBytes(), m.UsedBytes()
		m.fill(shape, 100, 512<<10)
		ratio := float64(liveHeapBytes()-before) / float64(m.UsedBytes()-charged)
		if t.Logf("%-26s %.2f", name, ratio); ratio > maxHeapPerCharge {
			t.Errorf("%s take %.2f times their charge", name, ratio)
		}
	}
}
