package hraft

// View is what a node knows of the leadership at one moment.
type View struct {
	Leader        uint64 // 0 if unknown
	LeaderAddress string
	Term          uint64
	Leading       bool
	Changed       <-chan struct{} // closed when any of the above changes
}
