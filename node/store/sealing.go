package store

import (
	"math"

	"raftlist/fsm/block"
)

const (
	// A smaller backlog stays in memory, so that a queue which keeps up never touches the block store.
	maxUnsealedBytes    = 32 << 20
	unsealedMemoryShare = 32
	// A value keeps a few blocks' worth in memory, and some hundred bytes for each
	// block. The sum is least for blocks of the root of balanceBytes times its size.
	balanceBytes  = 128
	minBlockBytes = 16 << 10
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
		return min(max(int(math.Sqrt(balanceBytes*float64(valueBytes))), minBlockBytes), block.MaxBytes)
	}
}
