package commands

import (
	"slices"

	"raftlist/fsm/entry"
)

// mode is how the port that a connection came by presents the cluster.
type mode struct {
	name string
	// enabled is INFO's cluster_enabled, and setting CONFIG's.
	enabled   int
	setting   string
	databases int
}

func modeOf(c *Call) mode {
	if c.Shard != nil {
		return mode{name: "cluster", enabled: 1, setting: "yes", databases: 1}
	}
	return mode{name: "standalone", setting: "no", databases: entry.Databases}
}

// asking has nothing to do, as no slot ever moves.
func asking(c *Call, _ [][]byte) {
	if c.Shard == nil {
		c.Out.Error(errClusterDisabled)
	} else {
		c.Out.OK()
	}
}

// ClusterRefusal returns the error for a command that would reach beyond database 0 from the cluster port, or else nothing.
func (c *Command) ClusterRefusal(args [][]byte) string {
	switch c.Name {
	case "select":
		if namesOtherDatabase(args[1]) {
			return "ERR SELECT is not allowed in cluster mode"
		}
	case "move":
		return "ERR MOVE is not allowed in cluster mode"
	case "swapdb":
		return "ERR SWAPDB is not allowed in cluster mode"
	case "copy":
		options := slices.DeleteFunc(slices.Clone(args[3:]), func(arg []byte) bool { return keyword(arg) == "replace" })
		for ; len(options) >= 2 && keyword(options[0]) == "db"; options = options[2:] {
			if namesOtherDatabase(options[1]) {
				return errNoSuchDatabase
			}
		}
	}
	return ""
}

// namesOtherDatabase leaves a malformed number to the command, which has its own error for that.
func namesOtherDatabase(arg []byte) bool {
	db, problem := parseDatabase(arg)
	return db != 0 || problem == errNoSuchDatabase
}

// FirstKey returns the first key that some commands name, by which a cluster-mode client has routed them.
func (t *Table) FirstKey(commands []entry.Command) (key []byte, ok bool) {
	for _, sent := range commands {
		if found, _ := t.Resolve(sent.Args); found != nil {
			if keys := found.Keys.Of(sent.Args); len(keys) > 0 {
				return keys[0], true
			}
		}
	}
	return nil, false
}
