package store

import "raftlist/fsm/block"

const (
	// A smaller backlog stays in memory, so that a queue which keeps up never touches the block store.
	maxUnsealedBytes    = 32 << 20
	unsealedMemoryShare = 32
	// Larger blocks keep a long value's index short, and smaller ones keep the ends of many values small.
	minBlockBytes  = 64 << 10
	maxBlockBytes  = 256 << 10
	blocksPerValue = 1024
)

// SealPolicy is block.Store's BlockBytes. It changes no result, so nodes need not agree on it.
type SealPolicy func(valueBytes, backlogBytes int64) int

// DefaultSealPolicy is for a machine with so much memory.
func DefaultSealPolicy(memoryBytes int64) SealPolicy {
	unsealedBytes := min(maxUnsealedBytes, memoryBytes/unsealedMemoryShare)
	return func(valueBytes, backlogBytes int64) int {
		if backlogBytes < unsealedBytes || valueBytes <= block.Allowance {
			return 0
		}
		return int(min(max(valueBytes/blocksPerValue, minBlockBytes), maxBlockBytes))
	}
}
