package lua

// These limits and costs change results, so changing one means a new entry.Version.
const (
	// MaxSourceBytes bounds the memory and time of the parser, which cannot be interrupted.
	MaxSourceBytes = 256 << 10

	// A step is about one operator or variable evaluated.
	maxSteps = 10_000_000
	// maxBytes bounds all that a run allocates. Garbage counts, since collections differ between nodes.
	maxBytes = 128 << 20
	// The product of maxDepth and maxNesting bounds Go's stack.
	maxDepth   = 500
	maxNesting = 200
	maxStack   = 1 << 20
	// Lua's own limits.
	maxLocals   = 200
	maxUpvalues = 60
	maxResults  = 8000

	bytesPerStep  = 32
	errorSteps    = 100
	formatSteps   = 20
	fieldSteps    = 16
	valueBytes    = 32
	tableBytes    = 80
	fieldBytes    = 160
	functionBytes = 80
	compileBytes  = 256
)

// The texts with which a run ends at a limit.
const (
	errSteps    = "the script passed its limit of 10000000 steps; do less in one script"
	errMemory   = "the script passed its limit of 128 MiB allocated; do less in one script"
	errInternal = "the script met a fault in the interpreter; please report it"
	errDepth    = "the script passed its limit on nested calls and values"
)

// CompileSteps is the cost of compiling a source of some size.
func CompileSteps(bytes int) int { return 5000 + 32*min(bytes, MaxSourceBytes) }

// Spend counts steps, and ends the run if there have been too many.
func (t *Thread) Spend(steps int) {
	if t.steps += steps; t.steps > maxSteps {
		t.halt(errSteps)
	}
}

// Scan counts the work of reading bytes.
func (t *Thread) Scan(bytes int) { t.Spend(bytes / bytesPerStep) }

// Allocate counts memory before it is allocated.
func (t *Thread) Allocate(bytes int) {
	if bytes > t.Room() {
		t.halt(errMemory)
	}
	t.bytes += bytes
	t.Scan(bytes)
}

// Room is the number of bytes that may still be allocated.
func (t *Thread) Room() int { return maxBytes - t.bytes }

// Steps is the work done since the run began.
func (t *Thread) Steps() int { return t.steps }

// Enter counts a level of recursion, until Leave or an error.
func (t *Thread) Enter() {
	if t.depth++; t.depth > maxDepth {
		t.halt(errDepth)
	}
}

// Leave undoes Enter.
func (t *Thread) Leave() { t.depth-- }

// halt raises an error that only Run catches.
func (t *Thread) halt(text string) {
	t.halted = true
	panic(&Error{String(text), t.place})
}

// Builder builds a string, counting its bytes.
type Builder struct {
	Thread *Thread
	bytes  []byte
}

// Add appends text.
func (b *Builder) Add(text string) {
	b.Thread.Spend(1)
	b.Thread.Allocate(2 * len(text))
	b.bytes = append(b.bytes, text...)
}

// Value returns what was built.
func (b *Builder) Value() String { return String(b.bytes) }
