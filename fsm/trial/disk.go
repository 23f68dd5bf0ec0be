package trial

import (
	"raftlist/fsm/block"
	"raftlist/fsm/quota"
)

// detourBytes is how much further than at its end a trial may take the backlog on its way.
const detourBytes = 32 << 20

// disk is what a script, or the commands of a transaction, are judged by if they pass the disk limit.
type disk struct {
	// backlog is its size after the latest write, and backlogBefore its size at the start.
	backlog, backlogBefore int64
	// usedBefore is the memory that the data took at the start.
	usedBefore int64
	// overdrawn says that a command did not fit, and removedFirst that something had been removed by then.
	overdrawn, removedFirst bool
	removed                 bool
}

func (t *Trial) newDisk() disk {
	backlog := t.quota.BacklogBytes()
	return disk{backlog: backlog, backlogBefore: backlog, usedBefore: t.quota.DataBytes()}
}

// OverdrawDisk notes that a script, or else a transaction, goes on past the disk limit.
func (t *Trial) OverdrawDisk(inScript bool) {
	d := &t.transactionDisk
	if inScript {
		d = &t.scriptDisk
	}
	if !d.overdrawn {
		d.overdrawn, d.removedFirst = true, d.removed
	}
}

// NoteMove counts a move between lists as a removal, although it frees nothing. It is how many consumers take a job.
func (t *Trial) NoteMove() {
	t.memory.removed, t.scriptDisk.removed, t.transactionDisk.removed = true, true, true
}

// follow takes the backlog's size after a write, and whether that freed memory.
func (d *disk) follow(backlog int64, freed bool) {
	d.backlog, d.removed = backlog, d.removed || freed || backlog < d.backlog
}

// fits reports whether the backlog may stay as it is, with an overdraft.
func (d *disk) fits(q *quota.Quota, overdraft int64) bool {
	switch {
	case !d.overdrawn:
		return true
	case q.BacklogBytes() <= d.backlogBefore:
		return d.removed || !q.IsDiskOverdrawn()
	}
	return q.HasDiskRoom(-overdraft) || d.carry(q)
}

// carry lets a consumer add to the backlog at the expense of memory. Workers move their due jobs
// to the list before they pop, or log an event as they take one, so a refusal would stop the drain.
func (d *disk) carry(q *quota.Quota) bool {
	grown := q.BacklogBytes() - d.backlogBefore
	onlyMoved := grown-block.IndexBytes(grown) <= d.usedBefore-q.DataBytes()
	if !onlyMoved && (!d.removedFirst || !q.HasRoom(grown)) {
		return false
	}
	q.Carry(d.backlogBefore)
	return true
}

// diskOverdraft is one of the two that a script can have.
func (t *Trial) diskOverdraft() int64 {
	return min(overdraftBytes*int64(t.quota.LimitFactor), t.quota.DiskOverdraft()/4)
}

// scriptFitsDisk gives a producer no overdraft. A consumer removes something, most often
// before it adds, and so goes on once producers that also trim have used theirs up.
func (t *Trial) scriptFitsDisk(allowsOOM bool) bool {
	d, overdrafts := &t.scriptDisk, int64(0)
	if !d.overdrawn {
		return true
	} else if d.removedFirst {
		overdrafts = 2
	} else if d.removed || allowsOOM {
		overdrafts = 1
	}
	return d.fits(t.quota, overdrafts*t.diskOverdraft())
}

// strays reports whether a trial has gone too far past the disk limit to wait for its end.
func (t *Trial) strays() bool {
	if !t.scriptDisk.overdrawn && !t.transactionDisk.overdrawn {
		return false
	}
	full := max(t.transactionDisk.backlogBefore, t.quota.DiskLimit())
	freed := max(t.transactionDisk.usedBefore-t.quota.DataBytes(), 0)
	return t.quota.BacklogBytes()-full-freed > 2*t.diskOverdraft()+detourBytes*int64(t.quota.LimitFactor)
}
