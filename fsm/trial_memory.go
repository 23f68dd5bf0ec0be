package fsm

import "fmt"

const (
	// overdraftBytes is how far past the memory limit a script may leave the data, since a job can take more room where it is put down.
	overdraftBytes = 32 << 20
	// maxTrialBytes keeps the bound on a trial from overflowing.
	maxTrialBytes = 1 << 48
)

// trialMemory is what a trial is judged by. A script may pass the memory limit on its way, for
// it may put jobs down before it takes them out. What counts is where it ends.
type trialMemory struct {
	usedAtStart int64
	// used is the data's size after the latest write of the script under way, and usedBeforeScript its size before that script.
	used, usedBeforeScript int64
	// overdrawn says that a command of the script did not fit, and beganOverdrawn that its first write did not.
	overdrawn, beganOverdrawn bool
	removed                   bool
}

func (t *trialMemory) beginScript(used int64) {
	*t = trialMemory{usedAtStart: t.usedAtStart, used: used, usedBeforeScript: used}
}

// overdraw notes that a script goes on past the memory limit.
func (t *trialMemory) overdraw(hasWritten bool) {
	t.overdrawn, t.beganOverdrawn = true, t.beganOverdrawn || !hasWritten
}

// scriptFits reports whether a script may leave the data at its size.
func (m *Machine) scriptFits() bool {
	t := &m.trial.memory
	if !t.overdrawn || t.used <= t.usedBeforeScript {
		return true
	}
	var overdraft int64
	if !t.beganOverdrawn {
		overdraft += overdraftBytes
	}
	if t.removed { // So consumers go on once producers have used theirs up.
		overdraft += overdraftBytes
	}
	return m.hasRoom(-overdraft * int64(m.limitFactor))
}

// checkTrialMemory follows each command. It ends a trial that takes too much memory, in its log and past the memory limit together.
func (c *call) checkTrialMemory() {
	m, t := c.machine, &c.machine.trial.memory
	used := m.dataBytes()
	t.used, t.removed = used, t.removed || used < t.used
	taken := used + m.trial.log.Bytes
	if taken-t.usedAtStart <= overdraftBytes {
		return
	}
	// This is enough to move all of the data once, unless the script and garbage would not fit beside that.
	full := max(t.usedAtStart, m.memoryLimit())
	spare := max(m.smallestMemory()-full, 0)
	bound := (min(full, spare/3, maxTrialBytes) + overdraftBytes) * int64(m.limitFactor)
	switch {
	case taken-full <= bound || c.limitMet != "":
	case t.overdrawn && used-full > bound/2:
		c.limitMet = errOutOfMemory
	default:
		c.limitMet = fmt.Sprintf("ERR the changes would take more than %d MiB to undo, so none was made; change less at a time, or raise %s",
			bound>>20, LimitFactorSetting)
	}
}
