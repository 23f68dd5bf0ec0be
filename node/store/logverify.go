package store

import (
	"errors"
	"fmt"

	"github.com/hashicorp/raft"

	"raftlist/node/store/disk"
)

// verify reads the whole log and holds it against its mark and the snapshot.
func (l *Log) verify(snapshot position) error {
	if err := l.guard.catch(l.file, l.loadSpan); err != nil {
		return l.guard.damage(l.file, err)
	}
	stored, claim := l.stored, l.mark.value
	if claim.last != 0 && (!stored.holds(claim.first) || !stored.holds(claim.last)) {
		return l.guard.damage(l.file, fmt.Errorf("it held entries %d to %d and now holds %d to %d", claim.first, claim.last, stored.first, stored.last))
	}
	var entry raft.Log
	for index := stored.first; stored.holds(index); index++ {
		if err := l.read(index, &entry); err != nil {
			return err
		}
		l.sizes.add(&entry)
		if index == claim.last && entry.Term != claim.term {
			return l.guard.damage(l.file, disk.ErrRolledBack)
		}
	}
	if stored.first > snapshot.index+1 {
		return l.guard.damage(l.file, fmt.Errorf("entries %d to %d are in neither the log nor a snapshot", snapshot.index+1, stored.first-1))
	}
	return nil
}

func (l *Log) loadSpan() error {
	first, firstErr := l.backend.FirstIndex()
	last, lastErr := l.backend.LastIndex()
	if err := errors.Join(firstErr, lastErr); err != nil {
		return err
	}
	if first > last || (first == 0 && last != 0) {
		return fmt.Errorf("it runs from entry %d to entry %d", first, last)
	}
	l.stored = span{first, last}
	return nil
}

// resume brings the mark up to date. It also clears a log that ends before the
// snapshot or disagrees with it, as a crash just after an install leaves behind.
func (l *Log) resume(snapshot position) error {
	if err := l.guard.write(l.file, l.backend.Resume); err != nil {
		return err
	}
	stored := l.span()
	stale := stored.last < snapshot.index
	if stored.holds(snapshot.index) {
		var entry raft.Log
		if err := l.GetLog(snapshot.index, &entry); err != nil {
			return err
		}
		stale = entry.Term != snapshot.term
	}
	if stale && !stored.empty() {
		return l.DeleteRange(stored.first, stored.last)
	}
	return l.claim(stored.first, stored.last)
}
