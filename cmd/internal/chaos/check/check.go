// Package check judges what clients saw. It knows the server only from its
// documentation, and shares no code with it.
package check

// Ending is what a client knows of a call.
type Ending int

const (
	// OK is a call that was answered.
	OK Ending = iota
	// NotRun is a call that never takes effect: it got CLUSTERDOWN or was not sent.
	NotRun
	// Unknown is a call that got UNCERTAIN or no reply.
	Unknown
)
