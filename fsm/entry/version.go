package entry

// Version numbers all that the members of a cluster must agree on: what commands do, and the formats of entries,
// snapshots and data directories. A cluster has one version, and an entry is applied by the rules of its own for ever.
type Version uint64

const (
	// Oldest is the version of the first release, which does not say what it supports.
	Oldest Version = 1
	// Newest is the highest version that this build supports.
	Newest Version = 2
)

// One of these starts each batch. It need not follow the version, since rules belong to the entry.
const (
	loneBatchFormat  = 1
	aheadBatchFormat = 2
)
