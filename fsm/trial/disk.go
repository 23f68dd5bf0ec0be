package trial

import "raftlist/fsm/quota"

// detourBytes is how much further than at its end a trial may take the backlog on its way.
const detourBytes = 32 << 20

// disk is what a script, or the commands of a transaction, are judged by if they pass the disk limit.
type disk struct {
	// backlog is its size after the latest write, and backlogBefore its size at the start.
	backlog, backlogBefore int64
	// overdrawn says that a command did not fit, and removedFirst that something had been removed by then.
	overdrawn, removedFirst bool
	removed                 bool
}

func (t *Trial) newDisk() disk {
	backlog := t.quota.BacklogBytes()
	return disk{backlog: backlog, backlogBefore: backlog}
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
	return q.HasDiskRoom(-overdraft)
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

// TransactionFits reports whether a transaction may leave the backlog at its size.
func (t *Trial) TransactionFits() bool { return t.transactionDisk.fits(t.quota, 0) }

// strays reports whether a trial has gone too far past the disk limit to wait for its end.
func (t *Trial) strays() bool {
	if !t.scriptDisk.overdrawn && !t.transactionDisk.overdrawn {
		return false
	}
	full := max(t.transactionDisk.backlogBefore, t.quota.DiskLimit())
	return t.quota.BacklogBytes()-full > 2*t.diskOverdraft()+detourBytes*int64(t.quota.LimitFactor)
}
