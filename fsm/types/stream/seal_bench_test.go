package stream

import (
	"testing"

	"raftlist/fsm/block/blocktest"
)

// BenchmarkCappedAdd is XADD with MAXLEN on a long stream.
func BenchmarkCappedAdd(b *testing.B) {
	const length = 100_000
	for name, blockBytes := range map[string]int{"in memory": 0, "sealed": testBlockBytes} {
		b.Run(name, func(b *testing.B) {
			s, store, texts := newStream(), blocktest.Sized(blockBytes), [][]byte{[]byte("f"), make([]byte, 100)}
			add := func() {
				s.add(s.last.next(), texts)
				if s.trim(max(s.length-length, 0), maxID); blockBytes > 0 {
					s.Seal(store, blockBytes)
				}
			}
			for range length {
				add()
			}
			for b.Loop() {
				add()
			}
		})
	}
}
