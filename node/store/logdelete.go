package store

import (
	"fmt"

	"github.com/hashicorp/raft"
)

// deleteChunkEntries bounds one bbolt transaction, and so the wait of an append.
const deleteChunkEntries = 1024

// DeleteRange removes entries from either end of the log, or all of them.
func (l *Log) DeleteRange(from, to uint64) error {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	stored := l.span()
	from, to = max(from, stored.first), min(to, stored.last)
	switch {
	case stored.empty() || from > to:
		return nil
	case to == stored.last:
		return l.deleteSuffix(from)
	case from == stored.first:
		return l.deletePrefix(to)
	}
	return fmt.Errorf("deleting entries %d to %d would leave a gap in the log", from, to)
}

// deleteSuffix works backwards. If a crash interrupts the clearing of a log that
// conflicts with a new snapshot, what is left still shows the conflict.
func (l *Log) deleteSuffix(from uint64) error {
	if err := l.claim(max(l.span().first, l.mark.value.first), from-1); err != nil {
		return err
	}
	for stored := l.span(); stored.last >= from; stored = l.span() {
		start := stored.last - min(stored.last-from, l.chunkEntries-1)
		if err := l.deleteChunk(span{start, stored.last}, span{stored.first, start - 1}); err != nil {
			return err
		}
	}
	return nil
}

// deletePrefix gives up its turn between chunks.
func (l *Log) deletePrefix(to uint64) error {
	for stored := l.span(); !stored.empty() && stored.first <= to; stored = l.span() {
		// Once, unless the log was cleared and refilled while others had the turn.
		if l.mark.value.last != 0 && l.mark.value.first <= to {
			if err := l.claim(to+1, stored.last); err != nil {
				return err
			}
		}
		end := min(to, stored.last, stored.first+l.chunkEntries-1)
		if err := l.deleteChunk(span{stored.first, end}, span{end + 1, stored.last}); err != nil {
			return err
		}
		<-l.turn
		l.turn <- struct{}{}
	}
	return nil
}

// claim durably sets the mark to the entries from first to last, if any.
func (l *Log) claim(first, last uint64) error {
	var value markValue
	if first <= last && l.span().holds(last) {
		var entry raft.Log
		if err := l.GetLog(last, &entry); err != nil {
			return err
		}
		value = markValue{first: first, last: last, term: entry.Term}
	}
	return l.guard.write(marksFile, func() error { return l.mark.setSynced(value) })
}

// deleteChunk hides the entries from readers before the back end loses them.
func (l *Log) deleteChunk(deleted, kept span) error {
	if kept.first > kept.last {
		kept = span{}
	}
	return l.guard.write(l.file, func() error {
		l.mu.Lock()
		l.stored = kept
		l.deletions++
		l.cache.keep(kept)
		l.sizes.keep(kept)
		l.mu.Unlock()
		return l.backend.DeleteRange(deleted.first, deleted.last)
	})
}
