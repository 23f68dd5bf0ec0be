package script

import (
	"strconv"

	"raftlist/fsm/command"
)

const (
	scriptGroup = "scripting"
	scripting   = command.NoScript | command.OnTrial
)

// Module returns the commands.
func (s *Scripts) Module() command.Module {
	return command.Module{Rows: []*command.Row{
		evalRow("eval", "script", command.Write, s.evalSource, "Runs a Lua script as one step."),
		evalRow("evalsha", "sha1", command.Write, s.evalDigest, "Runs a cached script."),
		evalRow("eval_ro", "script", 0, s.evalSource, "Runs a Lua script that may not write."),
		evalRow("evalsha_ro", "sha1", 0, s.evalDigest, "Runs a cached script that may not write."),
		{Name: "script", Arity: -2, Group: scriptGroup, Summary: "Manages the script cache, which all nodes share.", Subcommands: []*command.Row{
			{Name: "script|load", Arity: 3, Flags: command.Write | scripting, Group: scriptGroup, Run: s.loadScript,
				Syntax: "script", Summary: "Caches a script and returns its SHA-1."},
			{Name: "script|exists", Arity: -3, Flags: scripting, Group: scriptGroup, Run: s.scriptsExist,
				Syntax: "sha1 [sha1 ...]", Summary: "Tells which of the scripts are cached."},
			{Name: "script|flush", Arity: -2, Flags: command.Write | scripting, Group: scriptGroup, Run: s.flushScripts,
				Syntax: "[ASYNC | SYNC]", Summary: "Empties the script cache."},
			command.HelpRow("script", scriptGroup),
		}},
	}}
}

func evalRow(name, first string, flags command.Flags, run func(*command.Call), summary string) *command.Row {
	return &command.Row{Name: name, Arity: -3, Flags: flags | scripting, Keys: command.Keys{CountAt: 2}, Group: scriptGroup, Run: run,
		Syntax: first + " numkeys [key [key ...]] [arg [arg ...]]", Summary: summary}
}

const (
	digestLength = 40
	errNoScript  = "NOSCRIPT No matching script. Please use EVAL."
)

func (s *Scripts) evalSource(c *command.Call) {
	if keyCount, ok := scriptKeyCount(c); ok {
		if cached := s.cacheScript(c, c.Args[1], &s.evaluated); cached != nil {
			s.runScript(c, cached, keyCount)
		}
	}
}

func (s *Scripts) evalDigest(c *command.Call) {
	if len(c.Args[1]) != digestLength {
		c.Out.Error(errNoScript)
	} else if keyCount, ok := scriptKeyCount(c); ok {
		if cached := s.find(c.Args[1]); cached != nil {
			s.runScript(c, cached, keyCount)
		} else {
			c.Out.Error(errNoScript)
		}
	}
}

func scriptKeyCount(c *command.Call) (count int, ok bool) {
	count, err := strconv.Atoi(string(c.Args[2]))
	switch {
	case err != nil || strconv.Itoa(count) != string(c.Args[2]):
		c.Out.Error(command.ErrNotInteger)
	case count > len(c.Args)-3:
		c.Out.Error("ERR Number of keys can't be greater than number of args")
	case count < 0:
		c.Out.Error("ERR Number of keys can't be negative")
	default:
		return count, true
	}
	return 0, false
}

// cacheScript returns the cached script with a source, or answers with an error. It works at the
// memory limit too, or consumers could not drain the data; the cache has bounds of its own.
func (s *Scripts) cacheScript(c *command.Call, source []byte, on *shelf) *cachedScript {
	digest := Digest(source)
	if cached := s.byDigest[digest]; cached != nil {
		return cached
	}
	cached := &cachedScript{digest: digest, source: string(source)}
	if c.Spend(s.dispatcher.ScriptRules().CompileSteps(source)); !s.compile(c, cached) {
		return nil
	}
	s.shelve(cached, on)
	return cached
}

// compile compiles a script unless that was done for the version in force.
func (s *Scripts) compile(c *command.Call, cached *cachedScript) (ok bool) {
	var err error
	if rules := s.dispatcher.ScriptRules(); cached.program == nil || cached.program.rules != rules {
		if cached.program, err = Compile(cached.source, rules); err != nil {
			c.Out.Error("ERR " + err.Error())
		}
	}
	return err == nil
}

func (s *Scripts) loadScript(c *command.Call) {
	loaded := &s.loaded
	if cached := s.cacheScript(c, c.Args[2], loaded); cached != nil {
		s.shelve(cached, loaded)
		c.Out.BulkString(cached.digest)
	}
}

func (s *Scripts) scriptsExist(c *command.Call) {
	c.Out.Array(len(c.Args) - 2)
	for _, digest := range c.Args[2:] {
		c.Out.Bool(len(digest) == digestLength && s.find(digest) != nil)
	}
}

func (s *Scripts) flushScripts(c *command.Call) {
	if len(c.Args) > 3 || len(c.Args) == 3 && !command.IsWord(c.Args[2], "sync") && !command.IsWord(c.Args[2], "async") {
		c.Out.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
		return
	}
	s.flush()
	c.Out.OK()
}
