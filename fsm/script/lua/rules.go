package lua

// Rules are the costs and habits of the evaluator that differ between versions. They decide results.
//
// Work is counted in the caller's steps. Most of it is a number of operations, each about one operator or
// variable evaluated. A cost of 0 is work that a version does not count.
type Rules struct {
	// OperationSteps is the cost of an operation, and MatchSteps of trying one item of a pattern on one byte.
	OperationSteps, MatchSteps int
	// AllocatedBytes is how much may be allocated for the cost of an operation. It is a power of two.
	AllocatedBytes int
	// OverheadSteps is the unit of costs that come from the processor and from Go: cache misses, boxing and unwinding.
	OverheadSteps int
	// LevelBytes is the Go stack that a level of nested syntax takes.
	LevelBytes int
	// SkipsToLiterals has a pattern pass over text at the cost of a plain search, where its next byte is known.
	SkipsToLiterals bool
	// FreesGarbage counts only reachable values against Limits.Bytes. Otherwise all that was allocated counts.
	FreesGarbage bool
	// ReportsEveryLimit also treats SourceLimit and ResultsLimit as limits. Otherwise they are ordinary errors.
	ReportsEveryLimit bool
	// HashesTables lays tables out as Lua 5.1 does. Otherwise they are ordered.
	HashesTables bool
	// Complete adds the local variable arg and the functions in complete.go, and gives Redis's results in some rare cases.
	Complete bool
}

// These are the same in every version. To change one, move it into Rules.
const (
	// MaxSourceBytes bounds the memory and time of the parser, which cannot be interrupted.
	MaxSourceBytes = 256 << 10
	maxNesting     = 200
	// Lua's own limits.
	maxLocals   = 200
	maxUpvalues = 60

	scannedBytes     = 32
	errorOperations  = 100
	formatOperations = 20
	fieldOperations  = 16

	// The overhead of making a value that Go keeps on its heap, and of unwinding a level of syntax.
	boxOverhead, unwindOverhead = 2, 8

	valueBytes    = 32
	tableBytes    = 80
	fieldBytes    = 160
	functionBytes = 80
	compileBytes  = 256
	// A place in a hashed table's array and one among its fields, whether or not they are in use.
	slotBytes, nodeBytes = 24, 64
)

// CompileOperations is the cost of compiling a source of some size.
func CompileOperations(bytes int) int { return 5000 + 32*min(bytes, MaxSourceBytes) }
