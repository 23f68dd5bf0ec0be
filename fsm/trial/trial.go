// Package trial runs a script or transaction so that it can be undone whole if it meets a limit that Redis does not have.
package trial

import (
	"math/rand/v2"

	"raftlist/fsm/quota"
	"raftlist/fsm/undo"
)

// Part is a piece of the state that a trial can take back.
type Part interface {
	// Begin has the part record its changes: in the log, or by itself.
	Begin(*undo.Log)
	// End stops that. If undone, the part takes back what it recorded by itself, and the log is reverted afterwards.
	End(undone bool)
}

// Trial is the script or transaction under way, if there is one.
type Trial struct {
	// Log has the changes so far.
	Log undo.Log

	open   bool
	memory memory
	// transactionDisk covers the whole trial, and scriptDisk its latest script.
	transactionDisk, scriptDisk disk
	parts                       []Part

	quota          *quota.Quota
	settingsBefore quota.Settings
	seed           *rand.PCG
	seedBefore     rand.PCG
}

// New returns a closed trial that covers a quota's settings, a random sequence and the parts.
func New(q *quota.Quota, seed *rand.PCG, parts ...Part) *Trial {
	return &Trial{quota: q, seed: seed, parts: parts}
}

// IsOpen reports whether changes are being recorded.
func (t *Trial) IsOpen() bool { return t.open }

// Open starts recording, unless that is under way.
func (t *Trial) Open() {
	if t.open {
		return
	}
	used := t.quota.DataBytes()
	t.open, t.memory = true, memory{usedAtStart: used, used: used}
	t.transactionDisk, t.scriptDisk = t.newDisk(), disk{}
	t.settingsBefore, t.seedBefore = t.quota.Settings, *t.seed
	for _, part := range t.parts {
		part.Begin(&t.Log)
	}
}

// Keep closes the trial and lets its changes stand.
func (t *Trial) Keep() {
	t.close(false)
	t.Log.Clear()
}

// Undo closes the trial and takes back all of its changes.
func (t *Trial) Undo() {
	t.close(true)
	t.Log.Revert()
	t.quota.Settings, *t.seed = t.settingsBefore, t.seedBefore
}

func (t *Trial) close(undone bool) {
	t.open = false
	for _, part := range t.parts {
		part.End(undone)
	}
}
