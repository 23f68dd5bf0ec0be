package fsm_test

import (
	"runtime"
	"strings"
	"testing"
)

func TestMovingManyElementsTakesMemoryOnlyForTheListAndTheReply(t *testing.T) {
	const elements, listBytes, replyBytes = 500_000, 5, len("$1\r\nx\r\n")
	m := threeMembers()
	runOps(t, m, 1, single("RPUSH from"+strings.Repeat(" x", elements)))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	moved := runOps(t, m, 1, single("LMOVEM from to LEFT RIGHT COUNT 500000 OBO"))
	runtime.ReadMemStats(&after)
	expectReply(t, moved, "*500000\r\n")
	if each := int(after.TotalAlloc-before.TotalAlloc) / elements; each > 3*(listBytes+replyBytes) {
		t.Errorf("each element took %d bytes", each)
	}
}
