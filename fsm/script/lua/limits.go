package lua

// Limits bound one run.
type Limits struct {
	Steps, Bytes int
	// Depth bounds nested calls, patterns and values, and Stack the variables and operands of all active calls.
	Depth, Stack int
	// Results bounds the values that unpack and string.byte give.
	Results int
}

// Limit is a reason for ending a run that is no mistake of the script's.
type Limit uint8

// No script can catch any of these but ResultsLimit, which Lua has too.
const (
	NoLimit Limit = iota
	StepLimit
	MemoryLimit
	DepthLimit
	ResultsLimit
	// SourceLimit is met by loadstring.
	SourceLimit
	// CommandLimit and ReplyLimit are for the code that runs the script.
	CommandLimit
	ReplyLimit
	// Fault is a panic in the interpreter.
	Fault
)

const (
	// callLevels is what Enter takes of Go's stack, in levels of syntax.
	callLevels = 4
	// maxGoStackBytes holds whatever the limits are, since Go ends a process whose stack reaches 1 GB.
	maxGoStackBytes = 192 << 20
)

// Spend counts operations, and ends the run if there have been too many.
func (t *Thread) Spend(operations int) { t.charge(operations * t.rules.OperationSteps) }

// Overhead is Spend for the costs of Rules.OverheadSteps.
func (t *Thread) Overhead(units int) { t.charge(units * t.rules.OverheadSteps) }

func (t *Thread) charge(steps int) {
	if t.steps += steps; t.steps > t.limits.Steps {
		t.Halt(StepLimit)
	}
}

// Scan counts the work of reading bytes.
func (t *Thread) Scan(bytes int) { t.Spend(bytes / scannedBytes) }

// Steps is the work done since the run began.
func (t *Thread) Steps() int { return t.steps }

// Enter counts a level of recursion, until Leave or an error.
func (t *Thread) Enter() {
	if t.depth++; t.depth > t.limits.Depth || t.goStackFull() {
		t.Halt(DepthLimit)
	}
}

// Leave undoes Enter.
func (t *Thread) Leave() { t.depth-- }

// goStackBytes estimates the Go stack that the run takes.
func (t *Thread) goStackBytes() int { return (t.levels + t.depth*callLevels) * t.rules.LevelBytes }

// goStackFull gives the stack only a quarter of the memory, since Go doubles it and needs the old one meanwhile.
func (t *Thread) goStackFull() bool { return t.goStackBytes() > min(maxGoStackBytes, t.limits.Bytes/4) }

// descend counts the Go stack that a function's body may take, until its call ends.
func (t *Thread) descend(levels int) {
	if t.levels += levels; t.goStackFull() {
		t.Halt(DepthLimit)
	}
	if t.goStackBytes() > nearBytes/4 {
		t.Overhead(farOverhead + 2*levels) // Go copies a deep stack as it grows and shrinks, and scans it at each collection.
	}
	t.makeRoom(0)
}

// LimitResults raises a message if a function would give too many values.
func (t *Thread) LimitResults(count int, message string) {
	if count <= t.limits.Results {
		return
	}
	failure := t.failure(message)
	if t.rules.ReportsEveryLimit {
		failure.Limit = ResultsLimit
	}
	panic(failure)
}

// Halt raises an error that only Run catches.
func (t *Thread) Halt(limit Limit) {
	t.halted = true
	panic(&Error{Place: t.place, Limit: limit})
}
