package queue

import (
	"raftlist/fsm/types/list/deque"
)

// maxDeliveries is where a delivery count stops rising.
const maxDeliveries = 1<<deliveryBits - 1

const (
	deliveryBits = 20
	endBit       = 1 << deliveryBits
	orderShift   = deliveryBits + 1
	orderBits    = 63 - orderShift
	claimFlag    = 1 << 63
)

// history is an element's history: how often it was delivered, from which end last, and its place in the
// order of first deliveries. It is 0 for a new element, and is the element's tag while it is back in its list.
type history uint64

// historyOf returns the history that an element's tag holds, if any.
func historyOf(tag uint64) history {
	if tag&claimFlag != 0 {
		return 0
	}
	return history(tag)
}

// claimTag is the tag of an element in a processing list that is to be reclaimed.
func claimTag(id uint64) uint64 { return claimFlag | id }

// claimOf returns the id in a ClaimTag.
func claimOf(tag uint64) (id uint64, claimed bool) {
	return tag &^ claimFlag, tag&letterFlags == claimFlag
}

// Deliveries is the number of times that the element was handed out.
func (m history) Deliveries() int64 { return int64(m & maxDeliveries) }

// Delivered counts a delivery under a hold's id. The first fixes the element's order.
func (m history) Delivered(id uint64, from deque.End) history {
	if m == 0 {
		m = history(id << orderShift &^ claimFlag)
	}
	if m.Deliveries() < maxDeliveries {
		m++
	}
	return m&^endBit | history(from)*endBit
}

// Undelivered takes back a delivery that reached nobody.
func (m history) Undelivered() history {
	if m.Deliveries() > 0 {
		m--
	}
	return m
}

// Before reports whether m's element was first delivered before other's, from the same end. Orders wrap around.
func (m history) Before(other history) bool {
	distance := uint64(m>>orderShift) - uint64(other>>orderShift)
	return m != 0 && m&endBit == other&endBit && int64(distance<<(64-orderBits)) < 0
}
