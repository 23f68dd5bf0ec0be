package quota

import "raftlist/fsm/block"

// A take hands elements to a consumer, and has the state remember them until they are acknowledged. That can
// carry a backlog from disk into memory. Takes must work at the memory limit, so they have an overdraft of their own.

// ErrTakenTooMuch is the reply to a take once that is used up.
const ErrTakenTooMuch = "OOM what consumers have taken and not finished is too far past 'maxmemory'; acknowledge or remove some of it first."

// TakeRoom is how much memory a take may add, for a queue or group that holds so many bytes already.
// Those that hold much get half of the overdraft, so one that never acknowledges does not stop the others.
func (q *Quota) TakeRoom(heldBytes int64) int64 {
	overdraft, free := q.defaultMemoryLimit()/4, q.MemoryLimit()-q.UsedBytes()
	room := overdraft + min(max(free, -q.Drawn), maxRoom)
	return max(room-overdraft/2, min(room, block.Allowance-heldBytes))
}

// maxRoom keeps sums from overflowing.
const maxRoom = 1 << 60

// Follow is told what UsedBytes was before each change, and whether that change was exempt from the
// memory limit. Only such growth draws on the overdraft, and all memory that is freed pays it back.
func (q *Quota) Follow(usedBefore int64, exempt bool) {
	if q.Drawn == 0 && !exempt {
		return
	}
	if used := q.UsedBytes(); exempt || used < usedBefore {
		q.Drawn = max(min(q.Drawn+used-usedBefore, used-q.MemoryLimit()), 0)
	}
}
