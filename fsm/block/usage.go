package block

// Usage is what a node reports of its store. It is not replicated, and the totals count from the node's start.
type Usage struct {
	// Stored and StoredBytes cover the blocks that have not been deleted.
	Stored, StoredBytes int64
	// FileBytes also has the deleted blocks whose space is yet to come back.
	FileBytes int64
	// Sealed and Deleted are totals of blocks.
	Sealed, Deleted int64
	// WrittenBytes and ReadBytes are totals of what went to and came from the files.
	WrittenBytes, ReadBytes int64
	// WriteWaits and ReadWaits count the calls that had to wait for the disk.
	WriteWaits, ReadWaits int64
}
