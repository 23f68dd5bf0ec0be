package e2e

import (
	"archive/zip"
	"crypto/sha1"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"raftlist/cmd/internal/localcluster"
	"raftlist/cmd/internal/respclient"
)

const fixtureFolder = "testdata/fixtures"

var (
	newFixtures  = flag.String("write-fixtures", "", "write a set of fixtures of this name beside the old ones")
	boltFixtures = flag.Bool("bolt-fixtures", false, "write that set with --log-store bolt")
)

// A set's checks are saved with it, so these scripts may grow without spoiling older sets.
// In them # is a prefix for keys, and RECEIPT is that of the last lease. Nothing falls due for years.
// In checks, LOADED and EVALUATED are the digests of the two Lua scripts.
const (
	loadedLua     = "return'#loaded'"
	evaluatedLua  = "return(redis.call('RPUSH','#scripted',ARGV[1]))"
	fixtureWrites = `SET #string value
		SET #expiring value PXAT 7258118400000
		RPUSH #list a b c
		Q.POLICY SET #jobs* lease 300000000000 dedup-window 300000000000 archive-length 5 max-length 99
		Q.POLICY SET #poison max-deliveries 1 dead-letter #graveyard
		Q.POLICY SET #stuck max-deliveries 1 dead-letter #string
		Q.POLICY SET #doing reclaim-after 300000000000
		RPUSH #jobs done leased returned
		Q.PUSH #jobs once DEDUP id
		Q.PUSH #jobs later DELAY 300000000000
		Q.TAKE 1 #jobs
		Q.ACK #jobs RECEIPT
		Q.TAKE 1 #jobs
		Q.TAKE 1 #jobs
		Q.NACK #jobs RECEIPT
		RPUSH #poison bad
		Q.TAKE 1 #poison
		Q.NACK #poison RECEIPT
		RPUSH #stuck held
		Q.TAKE 1 #stuck
		Q.NACK #stuck RECEIPT
		LMOVE #list #doing LEFT RIGHT
		RPUSH #tied job
		Q.TAKE 1 #tied TIED LEASE 300000000000
		HSET #hash field value gone soon
		HDEL #hash gone
		HINCRBYFLOAT #hash number 1.5
		PEXPIREAT #hash 7258118400000
		SADD #set kept gone 7
		SREM #set gone
		SADD #drawn a b c
		SPOP #drawn
		ZADD #sorted -inf first -inf low 0.25 b 0.25 a inf high
		ZPOPMIN #sorted
		BITFIELD #bits SET u16 3 54321
		SCRIPT LOAD ` + loadedLua + `
		EVAL ` + evaluatedLua + ` 0 first
		PUBLISH #channel message
		WATCH #string
		CONFIG SET maxmemory 123456789
		SELECT 15
		SET #string elsewhere`
	// Each reply must contain what follows the arrow.
	fixtureChecks = `SELECT 0 -> OK
GET #string -> value
PEXPIRETIME #expiring -> 7258118400000
LRANGE #list 0 -1 -> [b c]
LRANGE #jobs 0 -1 -> [returned once]
LRANGE #jobs:done 0 -1 -> [done]
LRANGE #graveyard 0 -1 -> [bad]
Q.POLICY GET #jobs -> max-length 99
Q.INFO #jobs -> leased 1 delayed 1
Q.INFO #jobs -> total-acknowledged 1
Q.INFO #stuck -> held 1
Q.INFO #doing -> reclaimable 1
Q.INFO #awaited -> waiting 0
Q.PUSH #jobs once DEDUP id -> 0
Q.TAKE 1 #jobs -> returned 2]
BLPOP #tied 0 -> job]
HMGET #hash field gone number -> [value (nil) 1.5]
PEXPIRETIME #hash -> 7258118400000
SISMEMBER #set kept -> 1
SISMEMBER #set 7 -> 1
SCARD #set -> 2
SCARD #drawn -> 2
ZRANGE #sorted 0 -1 WITHSCORES -> [low -inf a 0.25 b 0.25 high inf]
ZADD #awaited-sorted 1 member -> 1
ZRANGE #awaited-sorted 0 -1 -> [member]
BITFIELD_RO #bits GET u16 3 -> [54321]
EVALSHA LOADED 0 -> #loaded
EVALSHA EVALUATED 0 second -> 2
LRANGE #scripted 0 -1 -> [first second]
PUBSUB NUMSUB #channel -> [#channel 0]
PUBLISH #channel message -> 0
CONFIG GET maxmemory -> 123456789
SELECT 15 -> OK
GET #string -> elsewhere
`
)

func TestFixturesStillOpen(t *testing.T) {
	t.Parallel()
	if *failureFixturesBy != "" {
		writeFailureFixtures(t, filepath.Join(fixtureFolder, *newFixtures))
	} else if *newFixtures != "" {
		writeFixtures(t, filepath.Join(fixtureFolder, *newFixtures))
	}
	sets, err := os.ReadDir(fixtureFolder)
	if len(sets) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, set := range sets {
		folder, err := filepath.Abs(filepath.Join(fixtureFolder, set.Name()))
		must(t, err)
		t.Run(set.Name()+"/directory", func(t *testing.T) { checkFixture(t, folder, unpackFixture(t, folder)) })
		t.Run(set.Name()+"/recovered", func(t *testing.T) {
			data := unpackFixture(t, folder)
			start(t, raftlist(t, "recover", "--yes", "--data", data)).expectExit(0)
			checkFixture(t, folder, data)
		})
		t.Run(set.Name()+"/backup", func(t *testing.T) {
			data := t.TempDir()
			restoreInto(t, filepath.Join(folder, "backup"), data)
			checkFixture(t, folder, data)
		})
	}
}

func unpackFixture(t *testing.T, folder string) (data string) {
	archive, err := zip.OpenReader(filepath.Join(folder, "data.zip"))
	must(t, err)
	data = filepath.Join(t.TempDir(), "data")
	must(t, errors.Join(os.CopyFS(data, archive), archive.Close()))
	return data
}

func serveData(t *testing.T, data string, flags ...string) (server *program, addr string) {
	port := freePorts(t, 1)
	flags = append(flags, "--data", data, "--http", localcluster.Loopback(port+localcluster.HTTPPortOffset))
	return startServing(t, serveOn(t, port, flags...), port), localcluster.Loopback(port)
}

func checkFixture(t *testing.T, folder, data string) {
	checks, err := os.ReadFile(filepath.Join(folder, "checks.txt"))
	must(t, err)
	_, addr := serveData(t, data)
	conn := dial(t, addr)
	for line := range strings.Lines(string(checks)) {
		command, want, _ := strings.Cut(strings.TrimSpace(line), " -> ")
		if reply, err := conn.Do(strings.Fields(command)...); err != nil || want == "" || !strings.Contains(reply.String(), want) {
			t.Errorf("%s: got %s, %v; want %s", command, reply, err, want)
		}
	}
}

// writeFixtures has every kind of state twice: in a snapshot, which restoring makes, and in the log after it.
// A restored directory never uses bolt, so that set has only the log.
func writeFixtures(t *testing.T, folder string) {
	data, logStore, checks := t.TempDir(), "bolt", checksFor("log:")
	if !*boltFixtures {
		_, addr := serveData(t, t.TempDir())
		fillFixture(t, addr, "snapshot:")
		fillFixtureBacklog(t, addr)
		file, _ := backUp(t, addr)
		restoreInto(t, file, data)
		logStore, checks = "wal", checksFor("snapshot:")+fixtureBacklogChecks+checks
	}
	server, addr := serveData(t, data, "--log-store", logStore)
	fillFixture(t, addr, "log:")
	if !*boltFixtures {
		trimFixtureBacklog(t, addr)
	}
	file, _ := backUp(t, addr)
	server.Kill()
	if snapshots, err := filepath.Glob(filepath.Join(data, "snapshots", "*")); err != nil || slices.ContainsFunc(snapshots, isTakenByNode) {
		t.Fatalf("the node was quick to free its blocks, which leaves nothing in its log; run this again: %v, %v", snapshots, err)
	}
	saveFixtures(t, folder, data, file, checks)
}

// saveFixtures never overwrites a set.
func saveFixtures(t *testing.T, folder, data, backupFile, checks string) {
	must(t, os.Mkdir(folder, 0o755))
	backup, err := os.ReadFile(backupFile)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(folder, "backup"), backup, 0o644))
	must(t, os.WriteFile(filepath.Join(folder, "checks.txt"), []byte(checks), 0o644))
	packed, err := os.Create(filepath.Join(folder, "data.zip"))
	must(t, err)
	archive := zip.NewWriter(packed)
	must(t, errors.Join(archive.AddFS(os.DirFS(data)), archive.Close(), packed.Close()))
}

func checksFor(prefix string) string {
	digest := func(lua string) string {
		return fmt.Sprintf("%x", sha1.Sum([]byte(strings.ReplaceAll(lua, "#", prefix))))
	}
	return strings.NewReplacer("#", prefix, "LOADED", digest(loadedLua), "EVALUATED", digest(evaluatedLua)).Replace(fixtureChecks)
}

func fillFixture(t *testing.T, addr, prefix string) {
	conn, receipt := dial(t, addr), ""
	for line := range strings.Lines(fixtureWrites) {
		command := strings.Fields(strings.NewReplacer("#", prefix, "RECEIPT", receipt).Replace(line))
		reply, err := conn.Do(command...)
		must(t, err)
		if command[0] == "Q.TAKE" && reply.Kind == respclient.Array {
			receipt = reply.Items[0].Items[1].String()
		}
	}
	must(t, pipeline(dial(t, addr), "BLPOP "+prefix+"awaited 0"))
	must(t, pipeline(dial(t, addr), "BZPOPMIN "+prefix+"awaited-sorted 0"))
	waitBlocked(t, addr, 2)
	subscriber := dial(t, addr)
	must(t, pipeline(subscriber, "SUBSCRIBE "+prefix+"channel", "PSUBSCRIBE "+prefix+"chan*"))
	expectReplies(t, subscriber, "[subscribe "+prefix+"channel 1]", "[psubscribe "+prefix+"chan* 2]")
}
