// Package undo is the log by which a script or transaction is taken back. Containers add
// to it as they change, so no command has to know of it.
package undo

import "unsafe"

const (
	// ChangeCost is what Bytes charges for a change, beside what it keeps alive.
	ChangeCost   = 64
	changeSteps  = 16
	bytesPerStep = 32
	// The log grows by blocks, so it is never copied. It keeps the first of each kind, which is all that most scripts need.
	blockChanges = 512
	blockBytes   = 64 << 10
)

// Target is what a change was made to.
type Target interface {
	// Revert takes back a change. All later ones have been taken back, and nothing is recording.
	Revert(*Change)
}

// Change is a change to a target, which gives the other fields their meaning.
type Change struct {
	Target     Target
	Name, Text string
	Index      int
	Number     uint64
}

// Log is the changes made since it was last cleared. The zero value is empty.
type Log struct {
	// Bytes is the memory charged for all that the log keeps alive. It
	// decides results, so what is added must depend on content, never on layout.
	Bytes int64
	// Steps is the work of recording the changes and of reverting them. The same holds for it. Its reader resets it.
	Steps int

	filled [][]Change
	latest []Change
	texts  []byte
}

// Add records a change that keeps so many bytes alive.
func (l *Log) Add(change Change, keptBytes int) {
	l.Bytes += int64(ChangeCost + keptBytes)
	l.Steps += changeSteps + keptBytes/bytesPerStep
	l.AddUncharged(change)
}

// AddUncharged records one of several changes whose number depends on layout. The caller charges for them together.
func (l *Log) AddUncharged(change Change) {
	if len(l.latest) == cap(l.latest) {
		l.extend()
	}
	l.latest = append(l.latest, change)
}

func (l *Log) extend() {
	if l.latest != nil {
		l.filled = append(l.filled, l.latest)
	}
	l.latest = make([]Change, 0, blockChanges)
}

type step func()

func (s step) Revert(*Change) { s() }

// AddFunc is Add for a change that can afford an allocation.
func (l *Log) AddFunc(revert func(), keptBytes int) {
	l.Add(Change{Target: step(revert)}, ChangeCost+keptBytes)
}

// Copy returns a copy that is valid until the log is cleared.
func (l *Log) Copy(text []byte) string {
	if len(text) > cap(l.texts)-len(l.texts) {
		if len(text) > blockBytes/8 {
			return string(text)
		}
		l.texts = make([]byte, 0, blockBytes)
	}
	start := len(l.texts)
	l.texts = append(l.texts, text...)
	return Share(l.texts[start:])
}

// Share is Copy for bytes that will never change again.
func Share(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// Read gives the bytes of a change's text, for reading only.
func Read(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// Revert takes back every change, the latest first, and clears the log.
func (l *Log) Revert() {
	for {
		for i := len(l.latest) - 1; i >= 0; i-- {
			l.latest[i].Target.Revert(&l.latest[i])
		}
		last := len(l.filled) - 1
		if last < 0 {
			break
		}
		l.latest, l.filled[last], l.filled = l.filled[last], nil, l.filled[:last]
	}
	l.Clear()
}

// Clear forgets the changes.
func (l *Log) Clear() {
	clear(l.latest)
	l.Bytes, l.Steps, l.filled, l.latest, l.texts = 0, 0, nil, l.latest[:0], l.texts[:0]
}
