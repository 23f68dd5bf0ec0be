package script

import "raftlist/fsm/script/lua"

// The flags of redis.set_repl.
const replicateToFile, replicateToReplicas, replicateToAll = 1, 2, 3

// redisLibrary adds what concerns the server. Little of it has an effect here, but all of it checks its arguments.
func (r *Runner) redisLibrary() *lua.Table {
	return lua.Extend(r.basicRedisLibrary(), map[string]lua.Native{
		"log": checkLog, "set_repl": checkReplication, "acl_check_cmd": r.checkPermission,
		// Outside Redis's debugger these do nothing either.
		"breakpoint": func(t *lua.Thread, _ lua.Args) { t.Push(lua.Bool(false)) },
		"debug":      func(*lua.Thread, lua.Args) {},
	}, map[string]lua.Value{
		// Old entries are replayed, so these stay when INFO comes to announce a later release.
		"REDIS_VERSION": lua.String("7.2.0"), "REDIS_VERSION_NUM": lua.Number(0x07_02_00),

		"REPL_NONE": lua.Number(0), "REPL_AOF": lua.Number(replicateToFile), "REPL_ALL": lua.Number(replicateToAll),
		"REPL_REPLICA": lua.Number(replicateToReplicas), "REPL_SLAVE": lua.Number(replicateToReplicas),
	})
}

func checkLog(t *lua.Thread, a lua.Args) {
	const warning = 3
	switch level, ok := t.ToNumber(a.At(0)); {
	case a.Len() < 2:
		raiseError(t, "ERR redis.log() requires two arguments or more.")
	case !ok:
		raiseError(t, "ERR First argument must be a number (log level).")
	case level.Int() < 0 || level.Int() > warning:
		raiseError(t, "ERR Invalid log level.")
	}
}

// checkReplication changes nothing, since every node runs the whole script.
func checkReplication(t *lua.Thread, a lua.Args) {
	if flags, _ := t.ToNumber(a.At(0)); a.Len() != 1 {
		raiseError(t, "ERR redis.set_repl() requires one argument.")
	} else if flags.Int()&^replicateToAll != 0 {
		raiseError(t, "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	}
}

// checkPermission allows every command, since there is only one user.
func (r *Runner) checkPermission(t *lua.Thread, a lua.Args) {
	args, problem := r.commandArguments(t, a.Values())
	if problem != "" {
		raiseError(t, problem)
	}
	row := r.host.Resolve(args)
	clear(args)
	if t.Spend(r.request.Rules.CommandOperations); row == nil {
		raiseError(t, "ERR Invalid command passed to redis.acl_check_cmd()")
	} else if !row.Accepts(len(args)) {
		raiseError(t, "ERR Wrong number of args for redis.acl_check_cmd()")
	}
	t.Push(lua.Bool(true))
}
