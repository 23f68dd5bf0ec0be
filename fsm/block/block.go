// Package block is what the state machine knows of a node's disk. A long list or stream
// keeps its ends in memory, and its middle in immutable blocks in a store.
//
// Storage never changes a result: whether and when a node seals is its own affair. Nothing
// here frees a block, since snapshots and undo logs share them. The node finds out which are unused.
package block

// Ref names a block in one node's store.
type Ref struct {
	// ID is higher for each later block.
	ID    uint64
	Bytes uint32
	// Sum is the CRC-32C of the content.
	Sum uint32
}

// Store keeps blocks. It is safe for concurrent use.
type Store interface {
	// BlockBytes returns the size of the blocks to seal a value into now, or 0 to leave it as it is. It
	// takes the value's size and the whole backlog's. Every edit of a list asks, so it must not wait.
	BlockBytes(valueBytes, backlogBytes int64) int
	// Behind reports whether Write may soon have to wait for the disk. It does not wait itself.
	Behind() bool
	// Write joins pieces into a block, and keeps none of them.
	Write(pieces [][]byte) Ref
	// Read returns bytes that never change. If the block cannot be read, Read does
	// not return: the node stops, and nobody sees the command that was under way.
	Read(Ref) []byte
	// Expect says that a block will probably be read soon. It does not wait.
	Expect(Ref)
}

// CanWait reports whether a value that has so much in memory should seal no more for now. Many values can pass
// the allowance together, and sealing most of each at once would hold up commands until the disk had caught up.
func CanWait(store Store, residentBytes int64) bool {
	return residentBytes <= Allowance && store.Behind()
}

// Block is a block and its store.
type Block struct {
	Ref
	Store Store
}

// Write makes a block of pieces.
func Write(store Store, pieces [][]byte) Block { return Block{store.Write(pieces), store} }

// Read is Store.Read.
func (b Block) Read() []byte { return b.Store.Read(b.Ref) }

// Expect is Store.Expect.
func (b Block) Expect() { b.Store.Expect(b.Ref) }

// These decide what fits within the limits, so changing one means a new version.
const (
	// Allowance is how much of a list or stream counts as being in memory.
	Allowance = 256 << 10
	// MaxBytes is about the most that a block has, unless it is one element.
	MaxBytes = 256 << 10
	// bytesPerIndexByte of the rest take one byte of memory.
	bytesPerIndexByte = 512
)

// Backlog is how many of a value's sealable bytes count as being on disk.
func Backlog(bytes int64) int64 { return max(bytes-Allowance, 0) }

// IndexBytes is how much memory a backlog counts for.
func IndexBytes(backlogBytes int64) int64 { return backlogBytes / bytesPerIndexByte }

// Resident is how much memory a value's sealable bytes count for.
func Resident(bytes int64) int64 { return min(bytes, Allowance) + IndexBytes(Backlog(bytes)) }
