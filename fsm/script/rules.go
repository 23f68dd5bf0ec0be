package script

import "raftlist/fsm/script/lua"

// Rules are what a version's scripts find and what their work costs. They never change once in use.
type Rules struct {
	Evaluator lua.Rules
	// Libraries are offered beside Lua's own.
	Libraries []Library
	// CommandOperations is the cost of a command beside its reply and the host's own count, and ArgumentOperations of each argument.
	CommandOperations, ArgumentOperations int
	// JSONDepth is the nesting past which cjson raises an error, or 0 if only the limit on depth ends it.
	JSONDepth int
	Bounds    Bounds
	// ObeysShebang gives effect to the flag allow-oom, and to a first line without it or no-writes.
	ObeysShebang bool
	// AllReplyTypes lets a script return big_number and verbatim_string.
	AllReplyTypes bool
	// NamesUnknownCommands puts the name in the error for one.
	NamesUnknownCommands bool
}

// Library is a global table.
type Library struct {
	name string
	open func(*Runner) *lua.Table
}

// BasicRedis is the part of the library redis that runs commands and makes replies.
func BasicRedis() Library { return Library{"redis", (*Runner).basicRedisLibrary} }

// Redis is the library redis.
func Redis() Library { return Library{"redis", (*Runner).redisLibrary} }

// BasicCJSON is the library cjson without its settings.
func BasicCJSON() Library { return Library{"cjson", (*Runner).basicJSONLibrary} }

// CJSON is the library cjson.
func CJSON() Library { return Library{"cjson", (*Runner).jsonLibrary} }

// Struct is the library struct.
func Struct() Library { return Library{"struct", (*Runner).structLibrary} }

// MessagePack is the library cmsgpack.
func MessagePack() Library { return Library{"cmsgpack", (*Runner).msgpackLibrary} }

// CompileSteps is the work of compiling a script.
func (r *Rules) CompileSteps(source []byte) int {
	return lua.CompileOperations(len(source)) * r.Evaluator.OperationSteps
}
