package fsm

// Limits on input. Connections enforce them before a command reaches the log.
const (
	MaxElementBytes = 16 << 20
	MaxCommandBytes = 32 << 20
	MaxArguments    = 1 << 20
)

// These limits change results, so changing one means a new version, and a place in its rules.
const (
	// A run stops once its replies pass runReplyBytes, and a batch once they pass
	// batchReplyBytes. The node submits the rest again.
	runReplyBytes   = 1 << 20
	batchReplyBytes = 32 << 20
	// maxReplyBytes bounds the reply to one command or transaction.
	maxReplyBytes = 512 << 20
	// Steps bound time as those bound memory. One is about the cost of passing over an element.
	runSteps       = 1 << 20
	batchSteps     = 8 << 20
	bytesPerStep   = 64
	timersPerEntry = 1000

	// Waiters and watches have budgets of their own, so consumers can block when the data is at its limit.
	maxWaitKeys    = 4096
	maxWaiterBytes = 256 << 20
	maxWatchBytes  = 256 << 20
	// placeCost is charged for each key awaited or watched, beside its name.
	placeCost = 400
)

// Errors shared by many commands.
const (
	errWrongType     = "WRONGTYPE Operation against a key holding the wrong kind of value"
	errSyntax        = "ERR syntax error"
	errNotInteger    = "ERR value is not an integer or out of range"
	errOutOfMemory   = "OOM command not allowed when used memory > 'maxmemory'."
	errAborted       = "EXECABORT Transaction discarded because of: "
	errReplyTooLarge = "ERR the reply would be larger than 512 MiB; ask for less at a time"
)
