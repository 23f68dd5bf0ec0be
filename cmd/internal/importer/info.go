package importer

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// minRoomBytes is the least free memory with which a source that can evict is read. Redis
// allocates some for each connection, and for its statistics on each command that is new to it.
const minRoomBytes = 2 << 20

// info is the source's reply to INFO.
type info struct {
	fields    map[string]string
	databases map[int]keyCounts
}

// keyCounts counts a database's keys: all, those that expire, and hashes with fields that do.
type keyCounts struct{ keys, expiring, withFieldExpiry int }

func parseInfo(text string) info {
	in := info{fields: map[string]string{}, databases: map[int]keyCounts{}}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		in.fields[name] = value
		if db, err := strconv.Atoi(strings.TrimPrefix(name, "db")); err == nil {
			counts := map[string]int{}
			for pair := range strings.SplitSeq(value, ",") {
				what, count, _ := strings.Cut(pair, "=")
				counts[what], _ = strconv.Atoi(count)
			}
			// Redis and Valkey name the last differently.
			in.databases[db] = keyCounts{counts["keys"], counts["expires"], counts["subexpiry"] + counts["keys_with_volatile_items"]}
		}
	}
	return in
}

// number is 0 for a field that this version of Redis lacks.
func (in info) number(name string) int {
	n, _ := strconv.Atoi(in.fields[name])
	return n
}

// chosen returns the databases with keys that a job is to copy, in order.
func (in info) chosen(database int) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(in.databases)), func(db int) bool { return database != AllDatabases && db != database })
}

func (in info) total(database int) (sum keyCounts) {
	for _, db := range in.chosen(database) {
		c := in.databases[db]
		sum = keyCounts{sum.keys + c.keys, sum.expiring + c.expiring, sum.withFieldExpiry + c.withFieldExpiry}
	}
	return sum
}

func (in info) isReplica() bool { return in.fields["role"] == "slave" }

// room is what the source has left of its maxmemory, if it has one.
func (in info) room() (bytes int, limited bool) {
	limit := in.number("maxmemory")
	return limit - in.number("used_memory") + in.number("mem_not_counted_for_evict"), limit > 0
}

// canEvict reports whether the source would delete keys to make room for a reply.
func (in info) canEvict() bool {
	_, limited := in.room()
	policy := in.fields["maxmemory_policy"]
	return limited && policy != "noeviction" && (!strings.HasPrefix(policy, "volatile-") || in.total(AllDatabases).expiring > 0)
}

func (in info) lacksRoom() shortfall {
	room, _ := in.room()
	return shortfall{text: fmt.Sprintf("Redis has only %.1f MiB left of its maxmemory, so reading could make it evict keys under its policy %s; "+
		"run CONFIG SET maxmemory-policy noeviction there, or raise its maxmemory", float64(max(room, 0))/(1<<20), in.fields["maxmemory_policy"])}
}

// shortfalls says what rules out a harmless and complete copy of a database, or of all.
func (in info) shortfalls(database int) (found []shortfall) {
	note := func(holds bool, gap Gap, format string, args ...any) {
		if holds {
			found = append(found, shortfall{fmt.Sprintf(format, args...), gap})
		}
	}
	_, hasKeyspace := in.fields["# Keyspace"]
	note(!hasKeyspace, "", "--from is a Sentinel or a proxy, which does not list its keys; give the address of the Redis behind it")
	note(in.fields["raftlist_version"] != "", "", "--from is a raftlist node; copy a cluster with raftlist backup and raftlist restore")
	note(in.number("loading")+in.number("async_loading") > 0, "", "Redis is still loading its data; wait until it has finished")
	if room, _ := in.room(); in.canEvict() && room < minRoomBytes {
		found = append(found, in.lacksRoom())
	}
	note(in.isReplica() && in.fields["master_link_status"] != "up", staleReplica,
		"Redis is a replica that is not in sync with its master %s; import from the master, or wait until master_link_status is up", in.master())
	note(in.number("cluster_enabled") > 0, oneShard, "Redis is one node of a Redis Cluster, and has only its own slots' keys; import from each master in turn")
	note(in.number("number_of_libraries") > 0, functions, "Redis has function libraries, which raftlist cannot run")
	chosen := in.total(database)
	note(chosen.withFieldExpiry > 0, fieldExpiries, "%d of Redis's hashes have fields that expire, which in raftlist would stay for good", chosen.withFieldExpiry)
	others := in.total(AllDatabases).keys - chosen.keys
	note(others > 0, otherDatabases, "%d of Redis's keys are in other databases than %d; leave /%[2]d out of --from to copy all", others, database)
	return found
}

func (in info) master() string { return in.fields["master_host"] + ":" + in.fields["master_port"] }

// shortfallsSince says what has gone wrong between an earlier reply and this one.
func (in info) shortfallsSince(before info) (found []shortfall) {
	if evicted := in.number("evicted_keys") - before.number("evicted_keys"); evicted > 0 {
		found = append(found, shortfall{text: fmt.Sprintf("Redis evicted %d keys during the import, which may now be in neither store; "+
			"stop its other clients, and run CONFIG SET maxmemory-policy noeviction there", evicted)})
	}
	// Expiry moves neither count. A save sets the first to 0, which could hide a write from it.
	const changes = "rdb_changes_since_last_save"
	now, then := in.total(AllDatabases), before.total(AllDatabases)
	if in.number(changes) != before.number(changes) && in.number(changes) != 0 || now.keys-now.expiring != then.keys-then.expiring {
		found = append(found, shortfall{"Redis was written to during the import, so the copy can miss jobs or have them twice; " +
			"stop its producers and consumers, delete what was copied, and import again", writes})
	}
	return found
}
