package fsm

import (
	"strconv"

	"raftlist/fsm/script"
)

const scriptGroup = "scripting"

var scriptCommands = []*Command{
	evalRow("eval", "script", Write, evalSource, "Runs a Lua script as one step."),
	evalRow("evalsha", "sha1", Write, evalDigest, "Runs a cached script."),
	evalRow("eval_ro", "script", 0, evalSource, "Runs a Lua script that may not write."),
	evalRow("evalsha_ro", "sha1", 0, evalDigest, "Runs a cached script that may not write."),
	{Name: "script", Arity: -2, Group: scriptGroup, Summary: "Manages the script cache, which all nodes share.", Subcommands: []*Command{
		{Name: "script|load", Arity: 3, Flags: Write | NoScript, Group: scriptGroup, run: loadScript,
			Syntax: "script", Summary: "Caches a script and returns its SHA-1."},
		{Name: "script|exists", Arity: -3, Flags: NoScript, Group: scriptGroup, run: scriptsExist,
			Syntax: "sha1 [sha1 ...]", Summary: "Tells which of the scripts are cached."},
		{Name: "script|flush", Arity: -2, Flags: Write | NoScript, Group: scriptGroup, run: flushScripts,
			Syntax: "[ASYNC | SYNC]", Summary: "Empties the script cache."},
		helpRow("script", scriptGroup),
	}},
}

func evalRow(name, first string, flags Flags, run func(*call), summary string) *Command {
	return &Command{Name: name, Arity: -3, Flags: flags | NoScript, Keys: Keys{CountAt: 2}, Group: scriptGroup, run: run,
		Syntax: first + " numkeys [key [key ...]] [arg [arg ...]]", Summary: summary}
}

const (
	digestLength = 40
	errNoScript  = "NOSCRIPT No matching script. Please use EVAL."
)

func evalSource(c *call) {
	if keyCount, ok := c.scriptKeyCount(); ok {
		if cached := c.cacheScript(c.args[1], &c.machine.scripts.evaluated); cached != nil {
			c.runScript(cached, keyCount)
		}
	}
}

func evalDigest(c *call) {
	if len(c.args[1]) != digestLength {
		c.out.Error(errNoScript)
	} else if keyCount, ok := c.scriptKeyCount(); ok {
		if cached := c.machine.scripts.find(c.args[1]); cached != nil {
			c.runScript(cached, keyCount)
		} else {
			c.out.Error(errNoScript)
		}
	}
}

func (c *call) scriptKeyCount() (count int, ok bool) {
	count, err := strconv.Atoi(string(c.args[2]))
	switch {
	case err != nil || strconv.Itoa(count) != string(c.args[2]):
		c.out.Error(errNotInteger)
	case count > len(c.args)-3:
		c.out.Error("ERR Number of keys can't be greater than number of args")
	case count < 0:
		c.out.Error("ERR Number of keys can't be negative")
	default:
		return count, true
	}
	return 0, false
}

// cacheScript returns the cached script with a source, or answers with an error. It works at the
// memory limit too, or consumers could not drain the data; the cache has bounds of its own.
func (c *call) cacheScript(source []byte, on *shelf) *cachedScript {
	digest := script.Digest(source)
	if cached := c.machine.scripts.byDigest[digest]; cached != nil {
		return cached
	}
	cached := &cachedScript{digest: digest, source: string(source)}
	if c.spend(c.scriptRules().CompileSteps(source)); !c.compile(cached) {
		return nil
	}
	c.machine.scripts.shelve(cached, on)
	return cached
}

func (c *call) compile(cached *cachedScript) (ok bool) {
	var err error
	if cached.program == nil {
		if cached.program, err = script.Compile(cached.source); err != nil {
			c.out.Error("ERR " + err.Error())
		}
	}
	return err == nil
}

func loadScript(c *call) {
	loaded := &c.machine.scripts.loaded
	if cached := c.cacheScript(c.args[2], loaded); cached != nil {
		c.machine.scripts.shelve(cached, loaded)
		c.out.BulkString(cached.digest)
	}
}

func scriptsExist(c *call) {
	c.out.Array(len(c.args) - 2)
	for _, digest := range c.args[2:] {
		c.out.Bool(len(digest) == digestLength && c.machine.scripts.find(digest) != nil)
	}
}

func flushScripts(c *call) {
	if len(c.args) > 3 || len(c.args) == 3 && !isWord(c.args[2], "sync") && !isWord(c.args[2], "async") {
		c.out.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
		return
	}
	c.machine.scripts.flush()
	c.out.OK()
}
