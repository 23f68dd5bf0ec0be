package trial

import (
	"fmt"

	"raftlist/fsm/quota"
)

const (
	// overdraftBytes is how far past the memory limit a script may leave the data, since a job can take more room where it is put down.
	overdraftBytes = 32 << 20
	// maxTrialBytes keeps the bound on a trial from overflowing.
	maxTrialBytes = 1 << 48
)

// memory is what a trial is judged by. A script may pass the memory limit on its way, for
// it may put jobs down before it takes them out. What counts is where it ends.
type memory struct {
	usedAtStart int64
	// used is the data's size after the latest write of the script under way, and usedBeforeScript its size before that script.
	used, usedBeforeScript int64
	// overdrawn says that a command of the script did not fit, and beganOverdrawn that its first write did not.
	overdrawn, beganOverdrawn bool
	removed, allowsOOM        bool
}

// BeginScript starts judging a script, of which a transaction can have several.
func (t *Trial) BeginScript() {
	used := t.quota.DataBytes()
	t.memory = memory{usedAtStart: t.memory.usedAtStart, used: used, usedBeforeScript: used}
	t.scriptDisk = t.newDisk()
}

// Overdraw notes that a script goes on past the memory limit.
func (t *Trial) Overdraw(hasWritten bool) {
	t.memory.overdrawn, t.memory.beganOverdrawn = true, t.memory.beganOverdrawn || !hasWritten
}

// AllowOOM notes that the script under way has asked to run at the limits.
func (t *Trial) AllowOOM() { t.memory.allowsOOM = true }

// JudgeScript returns an error reply unless a script may leave the data at its size.
func (t *Trial) JudgeScript() (problem string) {
	switch {
	case !t.scriptFitsMemory():
		return quota.ErrOutOfMemory
	case !t.scriptFitsDisk(t.memory.allowsOOM):
		return quota.ErrOutOfDisk
	}
	return ""
}

// JudgeTransaction is JudgeScript for a transaction. overdrawn says that its
// commands that add data, which takes and scripts are not among, stored more than there was room for.
func (t *Trial) JudgeTransaction(overdrawn bool) (problem string) {
	switch {
	case overdrawn && !t.quota.HasRoom(0):
		return quota.ErrOutOfMemory
	case !t.transactionDisk.fits(t.quota, 0):
		return quota.ErrOutOfDisk
	}
	return ""
}

func (t *Trial) scriptFitsMemory() bool {
	m := &t.memory
	if !m.overdrawn || m.used <= m.usedBeforeScript {
		return true
	}
	var overdraft int64
	if !m.beganOverdrawn {
		overdraft += overdraftBytes
	}
	if m.removed { // So consumers go on once producers have used theirs up.
		overdraft += overdraftBytes
	}
	return t.quota.HasRoom(-overdraft * int64(t.quota.LimitFactor))
}

// CheckWrite follows each write. It returns an error reply if the trial goes too far past the disk
// limit, or takes too much memory in its log and past the memory limit together.
func (t *Trial) CheckWrite() (problem string) {
	m, used, backlog := &t.memory, t.quota.DataBytes(), t.quota.BacklogBytes()
	freed := used < m.used
	m.used, m.removed = used, m.removed || freed || backlog < t.scriptDisk.backlog
	t.transactionDisk.follow(backlog, freed)
	if t.scriptDisk.follow(backlog, freed); t.strays() {
		return quota.ErrOutOfDisk
	}
	taken := used + t.Log.Bytes
	if taken-m.usedAtStart <= overdraftBytes {
		return ""
	}
	// This is enough to move all of the data once, unless the script and garbage would not fit beside that.
	full := max(m.usedAtStart, t.quota.MemoryLimit())
	spare := max(t.quota.SmallestMemory-full, 0)
	bound := (min(full, spare/3, maxTrialBytes) + overdraftBytes) * int64(t.quota.LimitFactor)
	switch {
	case taken-full <= bound:
		return ""
	case m.overdrawn && used-full > bound/2:
		return quota.ErrOutOfMemory
	}
	return fmt.Sprintf("ERR the changes would take more than %d MiB to undo, so none was made; change less at a time, or raise %s",
		bound>>20, quota.LimitFactorSetting)
}
