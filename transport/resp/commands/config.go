package commands

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"raftlist/fsm"
	"raftlist/fsm/command"
	"raftlist/fsm/glob"
	"raftlist/fsm/quota"
	"raftlist/fsm/reply"
)

const maxMemory, maxDisk = "maxmemory", "maxdisk"

// replicatedSettings belong to the cluster. Each has internal commands to get and to set it.
var replicatedSettings = []struct{ name, get, set string }{
	{maxMemory, fsm.GetMaxMemory, fsm.SetMaxMemory},
	{maxDisk, fsm.GetMaxDisk, fsm.SetMaxDisk},
	{quota.LimitFactorSetting, fsm.GetLimitFactor, fsm.SetLimitFactor},
}

// settingTooNew returns the error for a setting that the cluster's version lacks, or else nothing.
func settingTooNew(c *Call, name, command string) string {
	return c.Node.tooNew(fsm.Commands().Find([]byte(command)), name)
}

// localSetting is a number that a node keeps until it stops.
type localSetting struct {
	// names are the setting's name and any older one.
	names            []string
	initial, minimum int64
	// apply is nil for a hint.
	apply func(n *Node, value int64)
}

func (s localSetting) maximum() int64 {
	if s.apply == nil {
		return math.MaxInt32
	}
	return math.MaxInt64
}

var localSettings = slices.Concat(hints, []localSetting{
	// Redis's 10 ms would be mere noise here, where a duration includes the majority's sync.
	{names: []string{"slowlog-log-slower-than"}, initial: 100_000, minimum: -1, apply: func(n *Node, value int64) { n.slowLog.thresholdMicros.Store(value) }},
	{names: []string{"slowlog-max-len"}, initial: 128, apply: func(n *Node, value int64) { n.slowLog.setMaxLength(value) }},
	{names: []string{"latency-monitor-threshold"}, apply: func(n *Node, value int64) { n.spikes.thresholdMillis.Store(value) }},
})

// hints are those of Redis's settings that cannot change a result. They are remembered, and do nothing.
var hints = []localSetting{
	{names: []string{"list-max-listpack-size", "list-max-ziplist-size"}, initial: -2, minimum: math.MinInt32},
	{names: []string{"list-compress-depth"}},
	{names: []string{"hash-max-listpack-entries", "hash-max-ziplist-entries"}, initial: 512},
	{names: []string{"hash-max-listpack-value", "hash-max-ziplist-value"}, initial: 64},
	{names: []string{"set-max-intset-entries"}, initial: 512},
	{names: []string{"set-max-listpack-entries"}, initial: 128},
	{names: []string{"set-max-listpack-value"}, initial: 64},
	{names: []string{"zset-max-listpack-entries", "zset-max-ziplist-entries"}, initial: 128},
	{names: []string{"zset-max-listpack-value", "zset-max-ziplist-value"}, initial: 64},
}

// HintNames returns the names of each setting that is remembered and does nothing, for the command reference.
func HintNames() (names [][]string) {
	for _, h := range hints {
		names = append(names, h.names)
	}
	return names
}

// fixedSetting describes raftlist in Redis's terms. It can be set only to the value it has.
type fixedSetting struct{ value, reason string }

func fixedSettings(c *Call) map[string]fixedSetting {
	const durable, immutable = "every write is synced to a majority's disks before it is answered", "can't set immutable config"
	return map[string]fixedSetting{
		"appendonly":             {"yes", durable},
		"appendfsync":            {"always", durable},
		"save":                   {"", "snapshots are taken as the log grows"},
		"maxmemory-policy":       {"noeviction", "nothing is ever evicted"},
		"notify-keyspace-events": {"", "keyspace notifications are not supported"},
		"timeout":                {"0", "idle connections are never closed"},
		"cluster-enabled":        {modeOf(c).setting, immutable},
		"databases":              {strconv.Itoa(modeOf(c).databases), immutable},
		"maxclients":             {strconv.Itoa(c.Node.clients.Max()), immutable},
		"port":                   {strconv.Itoa(localPort(c)), immutable},
		"proto-max-bulk-len":     {strconv.Itoa(command.MaxElementBytes), immutable},
	}
}

// settings are this node's values of the local settings, by each of their names.
type settings struct {
	node   *Node
	mu     sync.Mutex
	values map[string]string
}

func newSettings(n *Node) *settings {
	s := &settings{node: n, values: map[string]string{}}
	for _, setting := range localSettings {
		s.set(setting, setting.initial)
	}
	return s
}

func (s *settings) set(setting localSetting, value int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range setting.names {
		s.values[name] = strconv.FormatInt(value, 10)
	}
	if setting.apply != nil {
		setting.apply(s.node, value)
	}
}

func (s *settings) all() map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.values)
}

func configGet(c *Call, args [][]byte) {
	values := c.Node.settings.all()
	for name, fixed := range fixedSettings(c) {
		values[name] = fixed.value
	}
	for _, setting := range replicatedSettings {
		if settingTooNew(c, setting.name, setting.get) == "" {
			values[setting.name] = ""
		}
	}
	// shown has each setting's name as the reply spells it: as it was asked for, if that was in full.
	shown := map[string]string{}
	for _, arg := range args[2:] {
		pattern := strings.ToLower(string(arg))
		for name := range values {
			if name == pattern && shown[name] == "" {
				shown[name] = string(arg)
			} else if shown[name] == "" && glob.Match(pattern, name) {
				shown[name] = name
			}
		}
	}
	for _, setting := range replicatedSettings {
		if shown[setting.name] == "" {
			continue
		}
		rendered, ok := ask(c, setting.get)
		if !ok {
			return
		}
		values[setting.name] = string(reply.Strings(rendered)[0])
	}
	c.Out.Map(len(shown))
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		c.Out.BulkString(shown[name])
		c.Out.BulkString(values[name])
	}
}

// ask runs an internal command. If that fails, its error is the reply to the client.
func ask(c *Call, name string, args ...[]byte) (rendered []byte, ok bool) {
	if rendered = c.Pipeline.Ask(name, args...); len(rendered) == 0 || rendered[0] == '-' {
		c.Out.Raw(rendered)
		return nil, false
	}
	return rendered, true
}

// configSet checks every pair before it applies any.
func configSet(c *Call, args [][]byte) {
	if len(args)%2 != 0 {
		c.Out.Error(errSyntax)
		return
	}
	numbers := map[string]int64{}
	for pair := range slices.Chunk(args[2:], 2) {
		name := keyword(pair[0])
		number, known, reason := checkSetting(c, name, pair[1])
		if _, repeated := numbers[name]; repeated {
			reason = "duplicate parameter"
		}
		if !known {
			c.Out.Error(fmt.Sprintf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", clip(pair[0], quotedBytes)))
			return
		}
		if reason != "" {
			c.Out.Error(fmt.Sprintf("ERR CONFIG SET failed (possibly related to argument '%s') - %s", pair[0], reason))
			return
		}
		numbers[name] = number
	}
	if !setReplicated(c, numbers) {
		return
	}
	for name, number := range numbers {
		if setting, ok := findLocal(name); ok {
			c.Node.settings.set(setting, number)
		}
	}
	c.Out.OK()
}

// setReplicated changes those of the settings that belong to the cluster. If it fails, it has answered with an error.
func setReplicated(c *Call, numbers map[string]int64) (ok bool) {
	for _, setting := range replicatedSettings {
		if _, given := numbers[setting.name]; given {
			if problem := settingTooNew(c, setting.name, setting.set); problem != "" {
				c.Out.Error(problem)
				return false
			}
		}
	}
	for _, setting := range replicatedSettings {
		if number, given := numbers[setting.name]; given {
			if _, ok := ask(c, setting.set, strconv.AppendInt(nil, number, 10)); !ok {
				return false
			}
		}
	}
	return true
}

func takesNumber(name string) bool {
	_, local := findLocal(name)
	return local || name == maxMemory || name == maxDisk || name == quota.LimitFactorSetting
}

func findLocal(name string) (setting localSetting, ok bool) {
	i := slices.IndexFunc(localSettings, func(s localSetting) bool { return slices.Contains(s.names, name) })
	return localSettings[max(i, 0)], i >= 0
}

// checkSetting returns the number that a setting is to have, if it takes one, or the reason for refusing the value.
func checkSetting(c *Call, name string, value []byte) (number int64, known bool, reason string) {
	if name == maxMemory || name == maxDisk {
		number, ok := parseMemory(keyword(value))
		if !ok {
			reason = "argument must be a memory value"
		}
		return number, true, reason
	}
	if name == quota.LimitFactorSetting {
		number, reason = checkInteger(value, 1, quota.MaxLimitFactor)
		return number, true, reason
	}
	if setting, known := findLocal(name); known {
		number, reason = checkInteger(value, setting.minimum, setting.maximum())
		return number, true, reason
	}
	fixed, known := fixedSettings(c)[name]
	if keyword(value) != fixed.value {
		reason = fixed.reason
	}
	return 0, known, reason
}

func checkInteger(value []byte, minimum, maximum int64) (number int64, reason string) {
	number, ok := parseInteger(value)
	if !ok {
		reason = "argument couldn't be parsed into an integer"
	} else if number < minimum || number > maximum {
		reason = fmt.Sprintf("argument must be between %d and %d inclusive", minimum, maximum)
	}
	return number, reason
}

func parseMemory(text string) (bytes int64, ok bool) {
	digits := strings.TrimRight(text, "bkmg")
	units := map[string]int64{"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30}
	unit, known := units[text[len(digits):]]
	n, err := strconv.ParseUint(digits, 10, 63)
	if !known || err != nil || int64(n) > math.MaxInt64/unit {
		return 0, false
	}
	return int64(n) * unit, true
}

func configResetStat(c *Call, _ [][]byte) {
	c.Node.resetStats()
	c.Out.OK()
}
