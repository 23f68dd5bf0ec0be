//go:build external

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"raftlist/cmd/internal/respclient"
)

func runLines(t *testing.T, conn *respclient.Conn, lines ...string) {
	t.Helper()
	for _, line := range lines {
		replyTo(t, conn, strings.Fields(line)...)
	}
}

// addEntries gives the stream the ids 1-0 to count-0.
func addEntries(t *testing.T, conn *respclient.Conn, key string, count int, value string) {
	replyTo(t, conn, "EVAL", "for n = 1, ARGV[1] do redis.call('XADD', KEYS[1], n, 'n', n, 'v', ARGV[2]) end", "1", key, strconv.Itoa(count), value)
}

// describeStream gives all that an import keeps of a stream but the idle times, by other commands than it uses.
func describeStream(t *testing.T, conn *respclient.Conn, key string) (lines []string) {
	pick := func(reply respclient.Reply, names ...string) {
		for pair := range slices.Chunk(reply.Strings(), 2) {
			if slices.Contains(names, pair[0]) {
				lines = append(lines, strings.Join(pair, " "))
			}
		}
	}
	pick(replyTo(t, conn, "XINFO", "STREAM", key), "length", "last-generated-id", "max-deleted-entry-id", "entries-added", "recorded-first-entry-id")
	lines = append(lines, replyTo(t, conn, "XREVRANGE", key, "+", "-").Strings()...)
	for _, group := range replyTo(t, conn, "XINFO", "GROUPS", key).Items {
		pick(group, "name", "consumers", "pending", "last-delivered-id", "entries-read", "lag")
		name := group.Items[1].String()
		for _, consumer := range replyTo(t, conn, "XINFO", "CONSUMERS", key, name).Items {
			pick(consumer, "name", "pending")
		}
		for _, row := range replyTo(t, conn, "XPENDING", key, name, "-", "+", "1000000").Items {
			lines = append(lines, strings.Join(slices.Delete(row.Strings(), 2, 3), " "))
		}
	}
	return lines
}

func expectSameStream(t *testing.T, source, target *respclient.Conn, key string) {
	t.Helper()
	want, got := describeStream(t, source, key), describeStream(t, target, key)
	for i := range max(len(want), len(got)) {
		if i >= min(len(want), len(got)) || got[i] != want[i] {
			t.Fatalf("%s: got %.200s, want %.200s", key, fmt.Sprint(got[i:]), fmt.Sprint(want[i:]))
		}
	}
}

func TestImportCopiesStreamsWhole(t *testing.T) {
	const top = "18446744073709551615"
	// A Redis that can evict is read through a script.
	for _, policy := range []string{"noeviction", "allkeys-lru"} {
		t.Run(policy, func(t *testing.T) {
			from, node := startSourceRedis(t, "--maxmemory", "1gb", "--maxmemory-policy", policy), startCluster(t, 1).Nodes[0]
			source, target := dial(t, from), dial(t, node.Addr)
			for key, count := range map[string]int{"long": 3000, "one page": 512, "trimmed": 5, "holed": 5, "drained": 2} {
				addEntries(t, source, key, count, "v")
				replyTo(t, source, "XGROUP", "CREATE", key, "g", "0")
				replyTo(t, source, "XREADGROUP", "GROUP", "g", "first", "COUNT", "2500", "STREAMS", key, ">")
			}
			runLines(t, source,
				"XGROUP CREATE long other 700", "XREADGROUP GROUP other second COUNT 1500 STREAMS long >", "XGROUP CREATE long late $",
				"XGROUP CREATECONSUMER long g idle", "XAUTOCLAIM long g second 0 1000 COUNT 600", "XACK long g 1200 1201",
				"XTRIM long MINID 900", "XDEL long 1000 1001 2400 3000", "EXPIRE long 1000",
				"XTRIM trimmed MAXLEN 2", "XCLAIM trimmed g second 0 4 IDLE 500000 RETRYCOUNT 9007199254740993",
				"XDEL holed 1 3 5", "XTRIM drained MAXLEN 0", "XSETID drained 77-7 ENTRIESADDED 40",
				"XGROUP CREATE unused g $ MKSTREAM", "XADD bare MAXLEN 0 5-5 f v",
				"XADD ends 0-1 f v f again", "XADD ends 1-"+top+" f v", "XADD ends "+top+"-"+top+" f v")
			replyTo(t, source, "XGROUP", "CREATE", "ends", "", "0", "ENTRIESREAD", "0")
			replyTo(t, source, "XREADGROUP", "GROUP", "", "\x00\r\n", "STREAMS", "ends", ">")
			keys := replyTo(t, source, "KEYS", "*").Strings()

			runImport(t, from, node.Addr).expectExit(0, "keys copied: 8,")
			expectLine(t, target, "8", "DBSIZE")
			for _, key := range keys {
				expectSameStream(t, source, target, key)
			}
			idle := replyTo(t, target, "XPENDING", "trimmed", "g", "-", "+", "10").Items
			if long, short := idle[3].Items[2].Int, idle[4].Items[2].Int; long < 500_000 || long > 600_000 || short > 100_000 {
				t.Errorf("the idle times are %d and %d", long, short)
			}
			if ttl := replyTo(t, target, "TTL", "long").Int; ttl < 900 {
				t.Errorf("the stream has %d seconds left", ttl)
			}
			runImport(t, from, node.Addr).expectExit(0, "there already: 8,")
		})
	}
}

func TestImportComparesAllOfAStream(t *testing.T) {
	from, node := startSourceRedis(t), startCluster(t, 1).Nodes[0]
	source, target := dial(t, from), dial(t, node.Addr)
	changes := []string{"XADD %s 9 f v", "XDEL %s 3", "XSETID %s 9", "XSETID %s 3 ENTRIESADDED 9", "XSETID %s 3 MAXDELETEDID 1-1",
		"XGROUP DESTROY %s g", "XGROUP CREATE %s h 0", "XGROUP SETID %s g 1 ENTRIESREAD 2", "XGROUP SETID %s g 2 ENTRIESREAD 1",
		"XGROUP CREATECONSUMER %s g c", "XACK %s g 1", "XCLAIM %s g a 0 1", "SET %s v",
		"XCLAIM %[1]s g a 0 2 JUSTID; XCLAIM %[1]s g b 0 1 JUSTID"}
	build := func(conn *respclient.Conn, key, value string) {
		addEntries(t, conn, key, 3, value)
		runLines(t, conn, "XGROUP CREATE "+key+" g 0",
			"XREADGROUP GROUP g a COUNT 1 STREAMS "+key+" >", "XREADGROUP GROUP g b COUNT 1 STREAMS "+key+" >")
	}
	for i, change := range changes {
		key := strconv.Itoa(i)
		build(source, key, "v")
		build(target, key, "v")
		runLines(t, target, strings.Split(fmt.Sprintf(change, key), ";")...)
	}
	for key, value := range map[string]string{"same": "v", "value": "other"} {
		build(source, key, "v")
		build(target, key, value)
	}
	runImport(t, from, node.Addr).expectExit(1, "there already: 1,", fmt.Sprintf("skipped %d: raftlist has something else", len(changes)+1))
	runImport(t, from, node.Addr, "--replace").expectExit(0)
	runImport(t, from, node.Addr).expectExit(0, fmt.Sprintf("there already: %d,", len(changes)+2))
}

func TestImportNeverLeavesPartOfAStream(t *testing.T) {
	from, node := startSourceRedis(t), startCluster(t, 1).Nodes[0]
	source, target := dial(t, from), dial(t, node.Addr)
	addEntries(t, source, "s", 3000, strings.Repeat("v", 1000))
	runLines(t, source, "XGROUP CREATE s g 0", "XREADGROUP GROUP g a COUNT 10 STREAMS s >")
	// WATCH sees only the first of these.
	for _, line := range []string{"XDEL s 2000", "XREADGROUP GROUP g a COUNT 1 STREAMS s >", "XACK s g 1", "XCLAIM s g b 0 2"} {
		runImport(t, from, interruptAfter(t, node.Addr, 500_000, func() bool {
			_, err := source.Do(strings.Fields(line)...)
			return err == nil
		}), "--allow", "writes").expectExit(1, "changed while")
		expectLine(t, target, "0", "DBSIZE")
	}
	replyTo(t, source, "XADD", "huge", "*", "f", strings.Repeat("x", 16<<20+1))
	runImport(t, from, node.Addr).expectExit(1, "keys copied: 1,", "--allow oversized")
	expectLine(t, target, "[s]", "KEYS *")
	expectSameStream(t, source, target, "s")
}

func TestImportKeepsReleasedEntriesClaimable(t *testing.T) {
	from, node := startSourceRedis(t), startCluster(t, 1).Nodes[0]
	source := dial(t, from)
	addEntries(t, source, "s", 2, "v")
	runLines(t, source, "XGROUP CREATE s g 0", "XREADGROUP GROUP g a STREAMS s >", "XNACK s g FAIL IDS 1 2-0")
	runImport(t, from, node.Addr).expectExit(0, "keys copied: 1,")
	runImport(t, from, node.Addr).expectExit(0, "there already: 1,")
	expectLine(t, dial(t, node.Addr), "[0-0 [2-0] []]", "XAUTOCLAIM s g b 86400000 0 JUSTID")
}

func TestImportOfAStreamMakesItsSourceEvictNothing(t *testing.T) {
	from, node := startSourceRedis(t), startCluster(t, 1).Nodes[0]
	source := dial(t, from)
	addEntries(t, source, "s", 3000, "v")
	for _, value := range repeated("l", 500_000, 24) {
		replyTo(t, source, "XADD", "s", "*", "f", value)
	}
	runLines(t, source, "XGROUP CREATE s g 0")
	replyTo(t, source, "XREADGROUP", "GROUP", "g", strings.Repeat("c", 10_000), "COUNT", "1000", "STREAMS", "s", ">")
	leaveRoom(t, from, 4<<20)
	keepPinging(t, from)
	runImport(t, from, node.Addr).expectExit(0)
	if evicted := infoNumber(t, from, "evicted_keys"); evicted > 0 {
		t.Fatalf("Redis evicted %d keys", evicted)
	}
	source = dial(t, from)
	expectLine(t, source, "OK", "CONFIG SET maxmemory 0")
	expectSameStream(t, source, dial(t, node.Addr), "s")
}
