//go:build external

package e2e

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"raftlist/cmd/internal/respclient"
)

func infoNumber(t *testing.T, addr, field string) int {
	t.Helper()
	fields, err := respclient.Info(patient(t), addr, "default")
	must(t, err)
	return number(t, fields[field])
}

// leaveRoom makes a Redis evict once it uses so many bytes more than now.
func leaveRoom(t *testing.T, addr string, bytes int) {
	t.Helper()
	// Redis keeps a large command's buffer while the connection that sent it lasts.
	conn := dial(t, addr)
	replyTo(t, conn, "CLIENT", "KILL", "TYPE", "normal")
	replyTo(t, conn, "CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory", strconv.Itoa(infoNumber(t, addr, "used_memory")+bytes))
}

// keepPinging gives a Redis cause to evict at any moment, which it does only ahead of a command.
func keepPinging(t *testing.T, addr string) {
	conn := dial(t, addr)
	var pinging sync.WaitGroup
	pinging.Go(func() {
		for err := error(nil); err == nil; {
			_, err = conn.Do("PING")
		}
	})
	t.Cleanup(func() { _ = conn.Close(); pinging.Wait() })
}

func repeated(text string, bytes, count int) []string {
	return numbered(strings.Repeat(text, bytes), count)
}

func TestImportMakesItsSourceEvictNothing(t *testing.T) {
	many := map[string][]string{}
	for _, key := range numbered("list", 200) {
		many[key] = repeated("m", 1000, 200)
	}
	for name, c := range map[string]struct {
		lists     map[string][]string
		roomBytes int
		settings  []string
	}{
		"many lists":                   {lists: many, roomBytes: 20 << 20},
		"many lists, and hardly room":  {lists: many, roomBytes: 3 << 20},
		"a few huge elements":          {lists: map[string][]string{"q": repeated("h", 6<<20, 5)}, roomBytes: 16 << 20},
		"large elements among small":   {lists: map[string][]string{"q": slices.Concat(numbered("a", 3000), repeated("l", 500_000, 24), numbered("z", 3000))}, roomBytes: 4 << 20},
		"lists that are stored packed": {lists: map[string][]string{"q": repeated("c", 60_000, 500)}, roomBytes: 4 << 20, settings: []string{"--list-compress-depth", "1"}},
	} {
		t.Run(name, func(t *testing.T) {
			from, node := startSourceRedis(t, c.settings...), startCluster(t, 1).Nodes[0]
			source := dial(t, from)
			for key, elements := range c.lists {
				for some := range slices.Chunk(elements, 10) {
					replyTo(t, source, append([]string{"RPUSH", key}, some...)...)
				}
			}
			leaveRoom(t, from, c.roomBytes)
			keepPinging(t, from)
			runImport(t, from, node.Addr).expectExit(0)
			if evicted := infoNumber(t, from, "evicted_keys"); evicted > 0 {
				t.Fatalf("Redis evicted %d keys", evicted)
			}
			for key, elements := range c.lists {
				expectList(t, node, key, elements)
			}
		})
	}
}

func TestImportTakesLittleOfASourceWithoutALimit(t *testing.T) {
	from, node := startSourceRedis(t), startCluster(t, 1).Nodes[0]
	source, elements := dial(t, from), slices.Concat(numbered("a", 2100), repeated("l", 400_000, 100))
	for _, element := range elements {
		replyTo(t, source, "RPUSH", "q", element)
	}
	runImport(t, from, node.Addr).expectExit(0)
	expectList(t, node, "q", elements)
	if extra := infoNumber(t, from, "used_memory_peak") - infoNumber(t, from, "used_memory"); extra > 10<<20 {
		t.Errorf("reading 40 MB took %d bytes of Redis's memory at once", extra)
	}
}

func TestImportRefusesASourceWithoutRoom(t *testing.T) {
	from, node := startSourceRedis(t), startCluster(t, 1).Nodes[0]
	elements := repeated("h", 12<<20, 1)
	replyTo(t, dial(t, from), "RPUSH", "q", elements[0])
	for roomBytes, text := range map[int]string{1 << 20: "nothing was copied", 8 << 20: "one element takes 12.0 MiB"} {
		leaveRoom(t, from, roomBytes)
		runImport(t, from, node.Addr).expectExit(1, text, "CONFIG SET maxmemory-policy noeviction")
	}
	expectLine(t, dial(t, from), "OK", "CONFIG SET maxmemory-policy noeviction maxmemory 1mb")
	runImport(t, from, node.Addr).expectExit(0)
	expectList(t, node, "q", elements)
}

func TestImportFailsIfItsSourceEvicts(t *testing.T) {
	from, node := startSourceRedis(t), startCluster(t, 1).Nodes[0]
	replyTo(t, dial(t, from), append([]string{"RPUSH", "long"}, longElements()...)...)
	replyTo(t, dial(t, from), "SET", "victim", "v", "EX", "1000")
	source := dial(t, from)
	runImport(t, from, interruptAfter(t, node.Addr, 500_000, func() bool {
		_, _ = source.Do("CONFIG", "SET", "maxmemory-policy", "volatile-lru", "maxmemory", "1mb")
		_, err := source.Do("CONFIG", "SET", "maxmemory", "0")
		return err == nil
	})).expectExit(1, "Redis evicted 1 keys")
}
