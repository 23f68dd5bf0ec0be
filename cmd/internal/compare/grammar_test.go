//go:build external

package compare

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

const expiryOptions = "EX seconds|PX millis|EXAT unixseconds|PXAT unixmillis"

// grammar gives each command's arguments. A lower-case word is drawn from values, and any other
// stands for itself. [a|b] is one choice or none, <a|b> exactly one, and {a|b} up to three.
var grammar = map[string]string{
	"ping":    "[value]",
	"echo":    "value",
	"select":  "<0|0|0|1|16>",
	"reset":   "",
	"multi":   "",
	"exec":    "",
	"discard": "",
	"watch":   "key {key}",
	"unwatch": "",

	"del":         "key {key}",
	"unlink":      "key {key}",
	"exists":      "key {key}",
	"type":        "key",
	"rename":      "key key",
	"renamenx":    "key key",
	"keys":        "pattern",
	"scan":        "0 COUNT 1000 {MATCH pattern|TYPE STRING|TYPE LIST|TYPE NONE}",
	"dbsize":      "",
	"flushdb":     "[SYNC|ASYNC]",
	"flushall":    "[SYNC|ASYNC]",
	"time":        "",
	"expire":      "key seconds {NX|XX|GT|LT}",
	"pexpire":     "key millis {NX|XX|GT|LT}",
	"expireat":    "key unixseconds {NX|XX|GT|LT}",
	"pexpireat":   "key unixmillis {NX|XX|GT|LT}",
	"persist":     "key",
	"ttl":         "key",
	"pttl":        "key",
	"expiretime":  "key",
	"pexpiretime": "key",

	"get":         "key",
	"mget":        "key {key}",
	"getdel":      "key",
	"getex":       "key {PERSIST|" + expiryOptions + "}",
	"set":         "key value {NX|XX|GET|GET|IFEQ value|IFNE value|IFDEQ digest|IFDNE digest|KEEPTTL|" + expiryOptions + "}",
	"setex":       "key seconds value",
	"psetex":      "key millis value",
	"setnx":       "key value",
	"getset":      "key value",
	"mset":        "key value {key value}",
	"msetnx":      "key value {key value}",
	"incr":        "key",
	"decr":        "key",
	"incrby":      "key integer",
	"decrby":      "key integer",
	"incrbyfloat": "key float",
	"append":      "key value",
	"strlen":      "key",
	"getrange":    "key integer integer",
	"setrange":    "key integer value",

	"lpush":      "key value {value}",
	"rpush":      "key value {value}",
	"lpushx":     "key value {value}",
	"rpushx":     "key value {value}",
	"linsert":    "key <BEFORE|AFTER> value value",
	"lset":       "key integer value",
	"ltrim":      "key integer integer",
	"lrem":       "key integer value",
	"llen":       "key",
	"lindex":     "key integer",
	"lrange":     "key integer integer",
	"lpos":       "key value {RANK integer|COUNT integer|MAXLEN integer}",
	"lpop":       "key [integer]",
	"rpop":       "key [integer]",
	"lmpop":      "countedkeys end [COUNT integer]",
	"lmove":      "key key end end",
	"rpoplpush":  "key key",
	"blpop":      "key {key} timeout",
	"brpop":      "key {key} timeout",
	"blmpop":     "timeout countedkeys end [COUNT integer]",
	"blmove":     "key key end end timeout",
	"brpoplpush": "key key timeout",
}

const (
	describesServer   = "describes the server itself"
	notInRedis        = "Redis has no such command"
	comparedFromFiles = "no grammar makes useful scripts; written ones are compared instead"
)

// notComparable gives the reason why a command has no grammar.
var notComparable = map[string]string{
	"eval":       comparedFromFiles,
	"eval_ro":    comparedFromFiles,
	"evalsha":    comparedFromFiles,
	"evalsha_ro": comparedFromFiles,
	"script":     comparedFromFiles,

	"lmovem":  "newer than Redis 8.8",
	"blmovem": "newer than Redis 8.8",

	"q.push":    notInRedis,
	"q.take":    notInRedis,
	"q.ack":     notInRedis,
	"q.nack":    notInRedis,
	"q.extend":  notInRedis,
	"q.info":    notInRedis,
	"q.pending": notInRedis,
	"q.policy":  notInRedis,

	"q.cancel":     notInRedis,
	"q.dead":       notInRedis,
	"q.delayed":    notInRedis,
	"q.discard":    notInRedis,
	"q.discardall": notInRedis,
	"q.pause":      notInRedis,
	"q.promote":    notInRedis,
	"q.purge":      notInRedis,
	"q.resume":     notInRedis,
	"q.retry":      notInRedis,
	"q.retryall":   notInRedis,
	"q.scan":       notInRedis,

	"hello":     describesServer,
	"info":      describesServer,
	"role":      describesServer,
	"command":   describesServer,
	"config":    describesServer,
	"client":    describesServer,
	"asking":    describesServer,
	"cluster":   describesServer,
	"function":  describesServer,
	"sentinel":  describesServer,
	"raftlist":  notInRedis,
	"readonly":  "Redis takes it only in cluster mode",
	"readwrite": "Redis takes it only in cluster mode",
	"quit":      "ends the connection",
	"auth":      "Redis drops its refusal when earlier replies are unsent",
}

var keys = []string{"a", "b", "ab", "", "k\x00\xff]"}

// junk replaces arguments at random. None of it is a valid wait or an expiry that would come during a run.
var junk = []string{"", "nonsense", "two\r\nlines", "-1", "1 ", "9223372036854775807", "9223372036854775808", "-9223372036854775808"}

var values = map[string]func(*rand.Rand) []string{
	"key":         oneOf(keys...),
	"countedkeys": countedKeys,
	"end":         oneOf("LEFT", "right"),
	"value":       oneOf("v", "v", "v", "w", "w", "", "0", "7", "-3", "1.5", "9223372036854775806", "\x00\r\n\"\xff", strings.Repeat("long", 700)),
	"digest":      oneOf("f7042be43fb80714", "F7042BE43FB80714", "0123456789abcdef", "f7"), // The first two are of "v".
	"integer":     oneOf("0", "0", "1", "1", "1", "2", "2", "3", "5", "100", "-1", "-1", "-2", "-3", "-100", "01", "+1", "-0"),
	"float":       float,
	"pattern":     pattern,
	"timeout":     oneOf("0.001", "1e-3", ".0001", "0x1p-10"),
	"seconds":     farAhead(1),
	"millis":      farAhead(1000),
	"unixseconds": oneOf("0", "1", "9000000000", "9000000000", "9000001000", "9223372036854775", "9223372036854776"),
	"unixmillis":  oneOf("0", "1", "9000000000000", "9000000000000", "9000000000499", "9000000000500"),
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func oneOf(choices ...string) func(*rand.Rand) []string {
	return func(random *rand.Rand) []string { return []string{pick(random, choices)} }
}

func countedKeys(random *rand.Rand) []string {
	count := 1 + random.IntN(3)
	args := []string{strconv.Itoa(count)}
	for range count {
		args = append(args, pick(random, keys))
	}
	return args
}

// farAhead draws spans so far apart that no clock decides which of two expiries is later.
func farAhead(perSecond int64) func(*rand.Rand) []string {
	return func(random *rand.Rand) []string {
		return []string{strconv.FormatInt((1+random.Int64N(1e9))*1000*perSecond, 10)}
	}
}

func float(random *rand.Rand) []string {
	return []string{pick(random, []string{
		fmt.Sprintf("%d.%d", random.IntN(200)-100, random.IntN(1000)),
		fmt.Sprintf("%de%d", random.Int64()-random.Int64(), random.IntN(80)-50),
		fmt.Sprintf("0x%x.%xp%d", random.Uint32(), random.Uint64(), random.IntN(160)-120),
		pick(random, []string{"inf", "-Infinity", "nan", "1e4932", "-1e4932", "2e4932", "1e-4950", "1e-4952", ".5", "5.", ".", "1e", "0x", "-0"}),
	})}
}

func pattern(random *rand.Rand) []string {
	pieces := []string{"*", "*", "*", "?", "a", "b", "k", "[", "[", "]", "]", "^", "-", "\\", "\x00", "\xff"}
	var text string
	for range random.IntN(7) {
		text += pick(random, pieces)
	}
	return []string{text}
}
